"""``python -m pqbudget``."""

from pqbudget.cli.main import main

if __name__ == "__main__":
    main()
