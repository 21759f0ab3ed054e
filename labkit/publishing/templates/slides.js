// Deals each topic's blocks onto slides, and gives each slide the largest text that fits.
const WIDTH = 1280, HEIGHT = 720;
const SIZES = [52, 40, 36, 33, 30, 28, 26, 24, 22]; // in pixels; the first is for a few words alone
const SMALLEST = SIZES.at(-1), COMFORTABLE = 30;
const LEAST_FOR_CODE = 27; // a line of code that would need a smaller size wraps instead
const GAP = 0.6; // between blocks, in em, as in the style sheet
const FIGURE_HEIGHT = 400; // the least that a figure gets

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const is = (block, kind) => block.classList.contains(kind);
const setSize = (size) => all(".content").forEach((one) => (one.style.fontSize = `${size}px`));

function shapeFigures() {
  for (const image of all(".is-figure > img")) {
    const aspect = image.naturalWidth / image.naturalHeight || 1.5;
    image.removeAttribute("width");
    image.removeAttribute("height");
    image.parentElement.classList.toggle("wide", aspect > 2);
    image.style.setProperty("--least", `${Math.min(FIGURE_HEIGHT, WIDTH / aspect)}px`);
  }
}

// A wide table or a long line of code shrinks alone, and leaves the rest of its slide large.
function limitWidths() {
  setSize(SIZES[0]);
  const widths = all(".block").map((block) => [block, block.scrollWidth]);
  for (const [block, width] of widths.filter(([, width]) => width > WIDTH)) {
    let most = (0.96 * SIZES[0] * WIDTH) / width;
    if (most < LEAST_FOR_CODE && is(block, "is-code")) {
      block.classList.add("wraps");
      most = LEAST_FOR_CODE;
    }
    block.style.fontSize = `min(1em, ${most}px)`;
  }
}

// The element whose children are the block's lines, rows or items.
function rowHolder(block) {
  const parts = (element) => [...element.children].filter((one) => !one.matches("style, aside, thead"));
  let holder = block;
  while (parts(holder).length === 1) holder = parts(holder)[0];
  const divisible = holder.matches("div, pre, tbody, ul, ol, blockquote") && !is(block, "is-figure");
  return divisible ? [holder, parts(holder)] : [holder, []];
}

// Halve a block until each piece fits a slide.
function divide(block, space) {
  const [, rows] = rowHolder(block);
  if (block.offsetHeight <= space || rows.length < 2) return;
  const rest = block.cloneNode(true), half = Math.ceil(rows.length / 2);
  const [holder, copies] = rowHolder(rest);
  if (holder.matches("ol")) holder.start += half;
  copies.slice(0, half).forEach((row) => row.remove());
  rows.slice(half).forEach((row) => row.remove());
  rest.querySelector("aside")?.remove();
  block.after(rest);
  divide(block, space);
  divide(rest, space);
}

// How bad it is to end a slide between these two blocks.
function breakCost(before, after) {
  const isResult = is(after, "is-output") || is(after, "is-figure");
  if (is(before, "is-code") && isResult) return is(after, "is-figure") ? 2 : 5;
  if (is(before, "leads")) return 2;
  if (is(before, "is-output") && !is(after, "leads") && !is(after, "is-code")) return 1.5;
  return 0;
}

// The largest size at which the blocks fit together, and how bad a slide they make.
function fit(blocks, space) {
  const height = (size) => blocks.reduce((sum, one) => sum + one.heights[size] + GAP * size, -GAP * size);
  const isOnlyProse = blocks.every((one) => is(one, "is-prose"));
  const sizes = isOnlyProse && height(SIZES[0]) < 0.7 * space ? SIZES : SIZES.slice(1);
  const size = sizes.find((size) => height(size) <= space);
  if (!size) return { size: SMALLEST, cost: blocks.length > 1 ? Infinity : 0, zoom: space / height(SMALLEST) };
  const empty = blocks.some((one) => is(one, "is-figure")) ? 0 : 1 - height(size) / space;
  const cells = blocks.filter((one) => is(one, "is-code")).length;
  const small = Math.max(COMFORTABLE - size, 0) / 4;
  return { size, cost: 1 + small ** 2 + 8 * empty ** 2 + Math.max(cells - 1, 0), zoom: 1 };
}

// The division of the blocks into slides with the least total cost, by dynamic programming.
function bestSlides(blocks, space) {
  const best = [{ cost: 0, slides: [] }];
  for (let end = 1; end <= blocks.length; end++) {
    const options = best.map((earlier, start) => {
      const slide = { blocks: blocks.slice(start, end), ...fit(blocks.slice(start, end), space) };
      const parting = start ? breakCost(blocks[start - 1], blocks[start]) : 0;
      return { cost: earlier.cost + parting + slide.cost, slides: [...earlier.slides, slide] };
    });
    best.push(options.reduce((a, b) => (b.cost < a.cost ? b : a)));
  }
  return best.at(-1).slides;
}

function makeSlide(topic, { blocks, size, zoom }) {
  const slide = topic.cloneNode(true), content = slide.querySelector(".content");
  content.append(...blocks);
  content.style.fontSize = `${size * zoom}px`;
  const code = blocks.findIndex((block) => is(block, "is-code"));
  if (code > 0 && is(blocks[code - 1], "asks")) {
    for (const block of blocks.slice(code + 1)) {
      block.classList.add("fragment");
      block.dataset.fragmentIndex = 0;
    }
  }
  const notes = Object.assign(document.createElement("aside"), { className: "notes" });
  for (const aside of all(".block > aside", slide)) notes.append(...aside.childNodes);
  if (notes.hasChildNodes()) slide.append(notes);
  return slide;
}

function layOut() {
  const folds = all("details:not([open])");
  folds.forEach((fold) => (fold.open = true)); // a hint must still fit once it is opened
  all(".is-figure").forEach((figure) => (figure.style.flexGrow = 0));
  shapeFigures();
  limitWidths();
  setSize(SMALLEST);
  const topics = all(".topic").map((topic) => [topic, topic.querySelector(".content").clientHeight]);
  for (const [topic, space] of topics) all(".block", topic).forEach((block) => divide(block, space));
  for (const size of SIZES) {
    setSize(size);
    for (const block of all(".block")) block.heights = { ...block.heights, [size]: block.offsetHeight };
  }
  all(".is-figure").forEach((figure) => (figure.style.flexGrow = ""));
  folds.forEach((fold) => (fold.open = false));
  for (const [topic, space] of topics) {
    const slides = bestSlides(all(".block", topic), space);
    topic.querySelector(".content").replaceChildren();
    topic.replaceWith(...slides.map((slide) => makeSlide(topic, slide)));
  }
}

addEventListener("load", async () => {
  const deck = document.querySelector(".reveal");
  deck.classList.add("measuring");
  await document.fonts.load('1em "STIX Two Math"').catch(console.warn);
  layOut();
  deck.classList.remove("measuring");
  Reveal.initialize({
    width: WIDTH, height: HEIGHT, margin: 0.07, center: false, hash: true, slideNumber: "c/t",
    transition: "none", pdfMaxPagesPerSlide: 1, pdfSeparateFragments: false, plugins: [RevealNotes],
  });
});
