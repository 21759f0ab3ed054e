"""Thirty submissions of the frozen format 2 homework, each with the credit that it deserves.

``python -m tests.grading.homework NOTEBOOK`` works them in IPython, as their students would have,
and prints what ``lk.check`` said.
"""

import json
import sys

NEW = 'pd.DataFrame({"water": [45], "soil": [2]})'
NO_FACTOR = 'lk.lm("crop ~ water + soil", mine)'
SMF = "import statsmodels.formula.api as smf\n"
BY_HAND = "b = fit.coef\n@ = b.iloc[0] + 45 * b['water'] + b.iloc[2]"
LABELS = "\n@.set(xlabel='Water', ylabel='Crop')"
# Each answer's code leaves it in @. A submission answers the first three, and those that it names.
RIGHT = {
    "imports": "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd",
    "data": 'orchard = pd.read_csv("orchard.csv")\nmine = lk.personal(orchard, student_id)',
    "fit": '@ = lk.lm("crop ~ water + factor(soil)", mine)',
    "expected": f"@ = fit.predict({NEW}).iloc[0]",
    "variance": "@ = mine.crop.var()",
    **dict.fromkeys(["picture", "odds", "predictor", "grade", "sketch"], "@ = ..."),
}
EXERCISES = list(RIGHT)[2:]
# R on version 0, the rows of an empty id: lm(crop ~ water + factor(soil)), and var(crop).
SLOPE, EXPECTED, VARIANCE = 0.5616986, 48.23617, 73.1406
BY_AGE = 0.4755011  # R: (AUC of age - 0.5) / (AUC of water - 0.5), on the held-out rows

# Each name is an exercise or a given cell. With a pair, the answer deserves less than full credit.
CLASS = {
    "as the solution": {
        "picture": "@ = mine.plot.scatter('water', 'crop')",
        "odds": "def odds(p):\n    return p / (1 - p)",
        "predictor": "@ = lk.glm('blight ~ water', orchard, 'binomial')",
        "grade": "@ = 'b'",
        "sketch": ("@ = mine.boxplot('crop', by='soil')", 0),
    },
    "in statsmodels": {
        "fit": SMF + "@ = smf.ols('crop ~ C(soil) + water', mine).fit()",
        "variance": "@ = np.var(mine['crop'])",
        "predictor": "ill = orchard.assign(y=1 * (orchard.blight == 'yes'))\n"
        "@ = smf.logit('y ~ water', ill).fit()",
    },
    "in scikit-learn and seaborn": {
        "picture": "import seaborn as sns\n@ = sns.regplot(mine, x='water', y='crop', ci=None)",
        "predictor": "from sklearn.linear_model import LogisticRegression\n"
        "@ = LogisticRegression()\n@.fit(mine[['water']], mine.blight)",
    },
    "in pyplot": {
        "picture": "plt.plot(mine.water, mine.crop, 'o')\nplt.xlabel('W')\nplt.ylabel('C')\n"
        "@ = plt.gcf()",
        "odds": "@ = lambda chance: 1 / (1 - chance) - 1",
    },
    "relabels the soils": {
        "fit": "kinds = {1: 'sand', 2: 'loam', 3: 'clay'}\n"
        "@ = lk.lm('crop ~ kind + water', mine.assign(kind=mine.soil.map(kinds)))",
        "expected": "@ = fit.predict(pd.DataFrame({'water': [45], 'kind': ['loam']}))",
        "grade": "@ = 'AB'",
    },
    "rounds": {
        "expected": "b = fit.coef.round(4)\n@ = b.iloc[0] + 45 * b.iloc[1] + b.iloc[2]",
        "variance": "@ = round(mine.crop.var(), 1)",
    },
    "uses magics": {
        "fit": "%%time\n" + RIGHT["fit"],
        "expected": "%%capture\n" + BY_HAND,
        "variance": "%time @ = mine.crop.var()",
    },
    "predicts with a function": {"predictor": "def predictor(new):\n    return new.water / 100"},
    "models the other event": {
        "predictor": "@ = lk.glm('blight ~ water', mine, 'binomial', event='no')"
    },
    "forgets factor": {"fit": (f"@ = {NO_FACTOR}", 0.5)},
    "forgets factor in statsmodels": {
        "fit": (SMF + "@ = smf.ols('crop ~ water + soil', mine).fit()", 0.5),
        "expected": "@ = fit.params @ [1, 45, 2]",
    },
    "adds a term, under another name": {
        "fit": ("m = lk.lm('crop ~ factor(soil)', mine)\n@ = m", 0),
        "expected": f"@ = m.predict({NEW})",
    },
    "makes two mistakes": {
        "fit": (f"@ = {NO_FACTOR}", 0.5),
        "expected": (f"@ = fit.predict({NEW}.assign(water=20))", 0),
    },
    "types the answer after a wrong model": {
        "id": "",
        "fit": (f"@ = {NO_FACTOR}", 0.5),
        "expected": (f"@ = 0 * fit.nobs + {EXPECTED}", 0),
    },
    "types the answers": {
        "id": "",
        "expected": (f"@ = {EXPECTED:.1f}", 0),
        "variance": (f"@ = {VARIANCE}", 0),
    },
    "copies a coefficient": {
        "id": "",
        "expected": (BY_HAND.replace("b['water']", f"{SLOPE:.4f}"), 0),
    },
    "types a paid mistake": {"id": "", "variance": (f"@ = {VARIANCE**0.5}", 0)},
    "makes a paid mistake": {"variance": ("@ = mine.crop.std()", 0.25), "grade": ("@ = 'B'", 0)},
    "uses the whole orchard": {
        "variance": ("@ = orchard.crop.var()", 0),
        "picture": ("@ = orchard.plot.scatter('water', 'crop')", 0),
    },
    "swaps the axes": {
        "picture": ("@ = mine.plot.scatter('crop', 'water')", 0),
        "odds": ("@ = lambda p: (1 - p) / p", 0),
    },
    "plots another variable": {
        "picture": ("_, @ = plt.subplots()\n@.scatter(mine.age, mine.crop)" + LABELS, 0),
        "odds": ("def odds(p):\n    print(p / (1 - p))", 0),
    },
    "labels nothing": {"picture": ("@ = plt.scatter(mine.water, mine.crop)", 0.5)},
    "raises errors": {
        "odds": ("def odds(p):\n    return p / q", 0),
        "predictor": ("@ = lambda new: new['rain']", 0),
    },
    "hangs": {"odds": ("def odds(p):\n    while True: pass", 0)},
    "gives the wrong shapes": {
        "picture": ("@ = mine.crop", 0),
        "predictor": ("@ = lambda new: new.water.head()", 0),
    },
    "has a weaker model": {"predictor": ("@ = lambda new: new.age", BY_AGE)},
    "guesses a constant": {"predictor": ("@ = lambda new: np.full(len(new), 0.5)", 0)},
    "looks for the outcomes": {"predictor": ("@ = lambda new: new.blight == 'yes'", 0)},
    "misspells the model": {
        "fit": ("@ = lk.lm('crop ~ watter + factor(soil)', mine)", 0),
        "expected": (RIGHT["expected"], 0),
    },
    "works on Colab": {
        "data": "import io, os\nfrom google.colab import drive, files\n"
        "drive.mount('/content/drive')\n%cd /content/drive/MyDrive\n!pip install labkit-course\n"
        "!wget -O orchard.csv http://127.0.0.1:9/orchard.csv\nthere = os.listdir('/content/x')\n"
        "uploaded = files.upload()\n"
        "orchard = pd.read_csv(io.BytesIO(uploaded['orchard (1).csv']))\n"
        "mine = lk.personal(pd.read_csv('/content/drive/MyDrive/orchard.csv'), student_id)",
        "predictor": "@ = lk.glm('blight ~ water', orchard, 'binomial')",
    },
}


def cells(style, first="import labkit as lk"):
    """The code of one submission."""
    work = {name: way[0] if isinstance(way, tuple) else way for name, way in CLASS[style].items()}
    student_id = work.get("id", f"student-{list(CLASS).index(style):03}")
    work = RIGHT | work
    code = [f"{work['imports']}\n{first}", f"student_id = {student_id!r}", work["data"]]
    for name in EXERCISES:
        answer = work[name].replace(" @ [", " MATMUL [").replace("@", name).replace("MATMUL", "@")
        code.append(f'{answer}\n\nlk.check("{name}", {name})')
    return code


def deserved(style):
    credits = {name: float(name in EXERCISES[:3]) for name in EXERCISES}
    for name, way in CLASS[style].items():
        if name in credits:
            credits[name] = way[1] if isinstance(way, tuple) else 1
    return credits


def work_in_ipython(notebook):
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from matplotlib import pyplot

    from labkit.course import answers, checking

    with open(notebook, encoding="utf-8") as file:
        stored = [cell for cell in json.load(file)["cells"] if cell["cell_type"] == "code"]
    shell, said = InteractiveShell.instance(), {}
    shell.showtraceback = lambda *_, **__: None
    answers.Reading.read.__defaults__ = (0.5,)  # seconds, for the function that hangs
    for style in (style for style in CLASS if style != "works on Colab"):
        shell.reset()
        checking.statuses.clear()
        for code in cells(style, "".join(stored[0]["source"])):
            with capture_output():
                shell.run_cell(code, store_history=True)
            pyplot.close("all")
        said[style] = dict(checking.statuses)
    return said


if __name__ == "__main__":
    print(json.dumps(work_in_ipython(sys.argv[1])))
