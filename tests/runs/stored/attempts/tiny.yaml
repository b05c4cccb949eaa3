tests:
  - name: two
    prompt: Make N two.
    runner: pytest
    files: {n.py: "N = 0\n"}
    hidden: {test_n.py: "from n import N\ndef test_two(): assert N == 2\n"}
