"""The fuzzer's targets keep up with the parsers, though the fuzzer itself is run only by hand."""

import pytest
from fuzz_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_finds_no_fault_in_its_examples_and_tokens(name, tmp_path):
    target = TARGETS[name]
    for data in (*target.examples, *map(str.encode, target.tokens)):
        target.check(data, tmp_path)
