"""Play agents against each other: python eval/tournament.py --help"""

from jungle_eval.cli.tournament import main

if __name__ == "__main__":
    main()
