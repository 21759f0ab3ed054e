"""Student notebooks, walkthroughs, slides and the site, made from masters."""
