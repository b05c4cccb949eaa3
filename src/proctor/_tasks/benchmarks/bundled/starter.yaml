# Check the suite:  proctor validate tests.yaml
# Score a model:    proctor run tests.yaml --model ollama/qwen2.5-coder
#
# Only `prompt` is required. A `reference` is a right answer, which `validate` uses to prove the test.
config:
  language: python
  temperature: 0
  max_tokens: 512

tests:
  # `expected` must appear in what the program prints.
  - name: hello
    prompt: Write a Python program that prints Hello World.
    expected: Hello World
    reference: print("Hello World")

  # `tests` is code that uses the model's function.
  - name: slug
    prompt: >-
      Write a Python function slug(text) that returns the words of the text in lower case,
      joined by hyphens.
    entry_point: slug
    tests: |
      assert slug("Hello World") == "hello-world"
      assert slug("  wide   gaps ") == "wide-gaps"
    reference: |
      def slug(text):
          return "-".join(text.lower().split())

  # Each of the `cases` runs the program on an input.
  - name: sum
    prompt: Write a Python program that reads a line of integers and prints only their sum.
    cases:
      - {input: "1 2\n", output: "3\n"}
      - {input: "10 -4 5\n", output: "11\n"}
    reference: print(sum(map(int, input().split())))
