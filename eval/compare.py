"""Is my new agent better? python eval/compare.py --help"""

from jungle_eval.cli.compare import main

if __name__ == "__main__":
    main()
