"""`python -m cnp_planner` is the `cnp-planner` command."""

from cnp_planner.cli import main

if __name__ == "__main__":
    main()
