"""A program gives `expected` as its result, or has not given it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor._verifiers.output.match import matches


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ("120", "120\r\n"),
        ("120", "The factorial of 5 is 120."),
        ("120", "4! = 24\n5! = 120"),
        ("120", "Computing...\nSum 120\nDone"),
        ("78.5", "Area: 78.5 square units"),
        ("12", "Total: $12"),
        ("olleh", "Reversed: 'olleh'"),
        ("prime", "97 is a prime number"),
        ("[1, 2]", "Before: [2, 1]\nAfter: [1, 2]"),
        ("1\n2\n3", "The numbers are:\n1\n2\n3"),
        ("True", "Is 97 prime? True"),
        ("120", "结果是120"),
    ],
)
def test_a_result_is_bare_or_labelled(expected, output):
    assert matches(output, expected, "result")


@pytest.mark.parametrize(
    ("expected", "output"),
    [
        ("19", "Checked 2 to 19. Largest prime: 17"),
        ("19", "Checked 2 to 19"),
        ("19", "It is 17 or 19"),
        ("19", "Primes: 13, 17, 19"),
        ("19", "17 19"),
        ("19", "19 is not it"),
        ("19", "Result: 19\nResult: 17"),
        ("19", "Result: 17\nResult: 19"),
        ("19", "-19"),
        ("19", "19.5"),
        ("prime", "97 is not prime"),
        ("prime", "97 is not a prime"),
        ("prime", "97 is non-prime"),
        ("prime", "It is prime or composite"),
        ("no", "yes\nno"),
        ("no", "yes no"),
    ],
)
def test_a_guess_among_others_is_none(expected, output):
    assert not matches(output, expected, "result")


@given(st.integers(0, 99), st.sampled_from(["\n", " ", ", ", "\nAnswer: "]))
def test_counting_earns_nothing(expected, between):
    assert not matches(between.join(map(str, range(100))), str(expected), "result")
