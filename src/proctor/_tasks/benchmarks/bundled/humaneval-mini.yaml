- task_id: count_vowels
  entry_point: count_vowels
  timeout: 5
  prompt: |
    def count_vowels(text: str) -> int:
        """Return how many of the letters a, e, i, o and u are in text, in either case.

        >>> count_vowels("Orange")
        3
        """
  canonical_solution: |
    def count_vowels(text: str) -> int:
        return sum(letter in "aeiou" for letter in text.lower())
  tests: |
    assert count_vowels("Orange") == 3
    assert count_vowels("") == 0
    assert count_vowels("rhythm") == 0
    assert count_vowels("AEIOU aeiou") == 10
    assert count_vowels("a banana, 2 kiwis") == 6

- task_id: running_total
  entry_point: running_total
  timeout: 5
  prompt: |
    def running_total(numbers: list[int]) -> list[int]:
        """Return a list whose item i is the sum of the numbers up to and including item i.

        >>> running_total([1, 2, 3])
        [1, 3, 6]
        """
  canonical_solution: |
    from itertools import accumulate


    def running_total(numbers: list[int]) -> list[int]:
        return list(accumulate(numbers))
  tests: |
    assert running_total([1, 2, 3]) == [1, 3, 6]
    assert running_total([]) == []
    assert running_total([7]) == [7]
    assert running_total([5, -5, 5, -5]) == [5, 0, 5, 0]
    assert running_total([0, 0, 4, 1]) == [0, 0, 4, 5]

- task_id: drop_repeats
  entry_point: drop_repeats
  timeout: 5
  prompt: |
    def drop_repeats(items: list) -> list:
        """Return the items in their order, keeping only the first occurrence of each.

        >>> drop_repeats([3, 1, 3, 2, 1])
        [3, 1, 2]
        """
  canonical_solution: |
    def drop_repeats(items: list) -> list:
        return list(dict.fromkeys(items))
  tests: |
    assert drop_repeats([3, 1, 3, 2, 1]) == [3, 1, 2]
    assert drop_repeats([]) == []
    assert drop_repeats([4, 4, 4]) == [4]
    assert drop_repeats([9, 8, 7]) == [9, 8, 7]
    assert drop_repeats(["b", "a", "B", "b"]) == ["b", "a", "B"]

- task_id: is_balanced
  entry_point: is_balanced
  timeout: 5
  prompt: |
    def is_balanced(text: str) -> bool:
        """Return whether the brackets (), [] and {} in text are all closed, in the right order.
        Other characters do not matter.

        >>> is_balanced("f(a[0])")
        True
        >>> is_balanced("(]")
        False
        """
  canonical_solution: |
    def is_balanced(text: str) -> bool:
        closers = {"(": ")", "[": "]", "{": "}"}
        awaited = []
        for character in text:
            if character in closers:
                awaited.append(closers[character])
            elif character in ")]}" and (not awaited or awaited.pop() != character):
                return False
        return not awaited
  tests: |
    assert is_balanced("f(a[0])") == True
    assert is_balanced("") == True
    assert is_balanced("{[()()]} and []") == True
    assert is_balanced("(]") == False
    assert is_balanced("([)]") == False
    assert is_balanced("(()") == False
    assert is_balanced(")(") == False

- task_id: merge_ranges
  entry_point: merge_ranges
  timeout: 5
  prompt: |
    def merge_ranges(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Merge the (start, end) ranges that overlap or share an end, and return them as
        tuples, sorted by start.

        >>> merge_ranges([(5, 7), (1, 3), (2, 4)])
        [(1, 4), (5, 7)]
        """
  canonical_solution: |
    def merge_ranges(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
        merged = []
        for start, end in sorted(ranges):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], end))
            else:
                merged.append((start, end))
        return merged
  tests: |
    assert merge_ranges([(5, 7), (1, 3), (2, 4)]) == [(1, 4), (5, 7)]
    assert merge_ranges([]) == []
    assert merge_ranges([(1, 2), (2, 3)]) == [(1, 3)]
    assert merge_ranges([(0, 10), (2, 3), (4, 5)]) == [(0, 10)]
    assert merge_ranges([(6, 6), (-3, -1)]) == [(-3, -1), (6, 6)]
