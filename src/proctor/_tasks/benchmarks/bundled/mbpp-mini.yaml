- task_id: sum_of_squares
  entry_point: sum_of_squares
  timeout: 5
  prompt: >-
    Write a Python function sum_of_squares(numbers) that returns the sum of the squares of a list
    of integers.
  canonical_solution: |
    def sum_of_squares(numbers):
        return sum(number * number for number in numbers)
  tests: |
    assert sum_of_squares([1, 2, 3]) == 14
    assert sum_of_squares([]) == 0
    assert sum_of_squares([-4]) == 16
    assert sum_of_squares([10, 0, 10]) == 200

- task_id: reverse_words
  entry_point: reverse_words
  timeout: 5
  prompt: >-
    Write a Python function reverse_words(sentence) that returns the words of a sentence in
    reverse order, joined by single spaces. Words are separated by one or more spaces.
  canonical_solution: |
    def reverse_words(sentence):
        return " ".join(reversed(sentence.split()))
  tests: |
    assert reverse_words("one two three") == "three two one"
    assert reverse_words("alone") == "alone"
    assert reverse_words("") == ""
    assert reverse_words("  wide   gaps ") == "gaps wide"

- task_id: is_leap_year
  entry_point: is_leap_year
  timeout: 5
  prompt: >-
    Write a Python function is_leap_year(year) that returns True if the year is a leap year in the
    Gregorian calendar, and False if it is not.
  canonical_solution: |
    def is_leap_year(year):
        return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
  tests: |
    assert is_leap_year(2024) == True
    assert is_leap_year(2000) == True
    assert is_leap_year(2023) == False
    assert is_leap_year(2022) == False
    assert is_leap_year(1900) == False

- task_id: second_largest
  entry_point: second_largest
  timeout: 5
  prompt: >-
    Write a Python function second_largest(numbers) that returns the second largest distinct value
    in a list of integers, or None if there are fewer than two distinct values.
  canonical_solution: |
    def second_largest(numbers):
        distinct = sorted(set(numbers))
        return distinct[-2] if len(distinct) > 1 else None
  tests: |
    assert second_largest([3, 9, 4]) == 4
    assert second_largest([5, 5, 2]) == 2
    assert second_largest([-1, -7, -3]) == -3
    assert second_largest([8, 8]) is None
    assert second_largest([]) is None

- task_id: run_lengths
  entry_point: run_lengths
  timeout: 5
  prompt: >-
    Write a Python function run_lengths(text) that replaces each run of one character with that
    character followed by the length of the run. For example, "aaab" becomes "a3b1".
  canonical_solution: |
    from itertools import groupby


    def run_lengths(text):
        return "".join(f"{character}{len(list(run))}" for character, run in groupby(text))
  tests: |
    assert run_lengths("aaab") == "a3b1"
    assert run_lengths("") == ""
    assert run_lengths("abba") == "a1b2a1"
    assert run_lengths("z" * 12) == "z12"
    assert run_lengths("aA") == "a1A1"
