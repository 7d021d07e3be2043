name: pqbudget
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - ipykernel
  - jupyterlab
  - nbconvert
  - numpy
  - pandas
  - papermill
  - pip
  - pyarrow
  - pyserial
  - scipy
  # conda-forge lags on DuckDB and the Dash family, so pip brings those with the project.
  - pip:
      - .
