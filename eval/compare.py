"""Is my new agent better? python eval/compare.py --help"""

from jungle_eval.compare_command import main

if __name__ == "__main__":
    main()
