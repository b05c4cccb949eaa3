# Check the suite:  proctor validate tests.yaml
# Score a model:    proctor run tests.yaml --model ollama/qwen2.5-coder
#
# A project is files that the model edits, and tests that it never sees.
config:
  temperature: 0

tests:
  - name: tax
    prompt: Totals leave out the tax, which should be 20%. Fix them.
    runner: pytest

    # This may also be a folder beside the suite, as in `files: shop`.
    files:
      shop/cart.py: |
        def total(cents):
            return sum(cents)
      shop/tax.py: |
        def with_tax(cents):
            return cents

    # The model is shown these, and may change no others.
    edit: ["shop/*.py"]

    # These are laid over the model's edits. They may be a folder too.
    hidden:
      tests/test_cart.py: |
        from shop.cart import total
        from shop.tax import with_tax

        def test_tax():
            assert with_tax(100) == 120

        def test_total():
            assert total([100, 50]) == 180

    # A right answer. A sample must pass every test that it passes.
    reference:
      shop/cart.py: |
        from shop.tax import with_tax

        def total(cents):
            return with_tax(sum(cents))
      shop/tax.py: |
        def with_tax(cents):
            return cents * 120 // 100
