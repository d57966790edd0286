"""Sum a CSV file of expenses, whose columns are date, category and amount."""

import argparse


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.parse_args()


if __name__ == "__main__":
    main()
