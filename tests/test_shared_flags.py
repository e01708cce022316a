"""`--base-url` and `--price` beside several models, of which they may be meant for only one."""

import pytest
from helpers import LOCAL_MODEL
from scripted import MODELS

from harness.errors import BadInput
from harness.providers.spec import resolve_models

URL = "http://127.0.0.1:9"
CLAUDE = MODELS["anthropic"]


def test_one_providers_key_is_not_sent_to_the_server_of_another():
    with pytest.raises(BadInput, match="keys of anthropic and compatible to one server"):
        resolve_models([str(LOCAL_MODEL), CLAUDE], URL, "0,0")


def test_a_price_for_an_unlisted_model_does_not_replace_a_listed_one():
    with pytest.raises(BadInput, match=f"listed price of {CLAUDE}"):
        resolve_models(["anthropic/claude-sonnet-unlisted", CLAUDE], None, "0.1,0.4")


@pytest.mark.parametrize(
    "models", [[CLAUDE], [CLAUDE, "baseline"], ["compatible/one", "compatible/two"]]
)
def test_flags_that_can_mean_only_one_thing_are_taken(models):
    assert resolve_models(models, URL, "0,0")[0].base_url == URL


def test_a_model_file_keeps_its_own_address_and_price(small):
    own = 'model = "compatible/local"\nbase_url = "http://127.0.0.1:8/v1"\nprice = { input = 0, output = 0 }'
    local, claude = resolve_models([str(small.file("own.toml", own)), CLAUDE], URL, "1,2")
    assert local.base_url == "http://127.0.0.1:8/v1"
    assert claude.base_url == URL
