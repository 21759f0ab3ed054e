# From this folder: conda env create -f environment.yml && conda activate labkit
name: labkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - jupyterlab
  - jupytext
  - nbval
  - pandas>=2.2.3
  - scikit-learn
  - seaborn
  - statsmodels
  - pip
  # labkit itself, with the rest of what pyproject.toml lists.
  - pip:
      - -e .[test]
