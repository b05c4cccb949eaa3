import traceback
from contextlib import closing

import pytest
from scripted_server import Refusal, ScriptedServer, Stream

from proctor._core.errors import InputError, ModelAccessError
from proctor._core.model import Request
from proctor._models import open_model
from proctor._models.endpoint import resolve_endpoint
from proctor._models.providers import split_name

SECRET = "canary-0123456789"


@pytest.fixture
def server():
    with ScriptedServer(lambda request: "x") as started:
        yield started


def received(server, name, **options):
    with closing(open_model(name, **options)) as model:
        assert model.generate(Request("a")).text == "x"
    return server.requests[-1]


def endpoint_of(name, base_url=None):
    provider, served_name = split_name(name, has_base_url=bool(base_url))
    return resolve_endpoint(provider, base_url, None, None), served_name


@pytest.mark.parametrize(
    ("prefix", "variable", "origin"),
    [
        ("", "OPENAI_API_KEY", "https://api.openai.com"),
        ("OpenAI/", "OPENAI_API_KEY", "https://api.openai.com"),
        ("anthropic/", "ANTHROPIC_API_KEY", "https://api.anthropic.com"),
        ("gemini/", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com"),
        ("xai/", "XAI_API_KEY", "https://api.x.ai"),
        ("groq/", "GROQ_API_KEY", "https://api.groq.com"),
        ("openrouter/", "OPENROUTER_API_KEY", "https://openrouter.ai"),
        ("deepseek/", "DEEPSEEK_API_KEY", "https://api.deepseek.com"),
        ("mistral/", "MISTRAL_API_KEY", "https://api.mistral.ai"),
        ("together/", "TOGETHER_API_KEY", "https://api.together.ai"),
    ],
)
def test_a_hosted_provider_needs_its_own_key(monkeypatch, prefix, variable, origin):
    with pytest.raises(ModelAccessError, match=variable):
        endpoint_of(f"{prefix}org/model")
    monkeypatch.setenv(variable, f" {SECRET}\r\n")
    endpoint, name = endpoint_of(f"{prefix}org/model")
    assert (endpoint.origin, endpoint.key, name) == (origin, SECRET, "org/model")
    assert SECRET not in repr(endpoint)


@pytest.mark.parametrize(("prefix", "port"), [("ollama", 11434), ("vllm", 8000), ("sglang", 30000)])
def test_a_self_hosted_provider_needs_no_key(prefix, port):
    endpoint, _ = endpoint_of(f"{prefix}/m")
    assert (endpoint.url.geturl(), endpoint.key) == (f"http://127.0.0.1:{port}/v1", None)
    assert endpoint.local


@pytest.mark.parametrize(
    ("value", "url"),
    [("box", "http://box:11434"), ("box:1", "http://box:1"), ("https://box/", "https://box")],
)
def test_ollama_host(monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert endpoint_of("ollama/m")[0].url.geturl() == f"{url}/v1"


def test_a_key_does_not_follow_its_provider_to_plain_http(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    assert endpoint_of("openai/m", "http://api.openai.com/v1")[0].key is None
    assert endpoint_of("openai/m", "https://api.openai.com/v1")[0].key == SECRET


def test_a_package_can_add_a_provider_but_not_replace_one(tmp_path, monkeypatch, server):
    (tmp_path / "acme_models.py").write_text(
        f"ALL = dict.fromkeys(['acme', 'vllm'], {{'url': '{server.url}', 'self_hosted': True}})"
    )
    metadata = tmp_path / "acme-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[proctor.models]\nacme = acme_models:ALL\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert received(server, "acme/big").body["model"] == "big"
    assert endpoint_of("vllm/m")[0].url.port == 8000


def test_a_gateway_gets_a_whole_name_after_the_prefix_openai(server):
    received(server, "openai/deepseek/v3", base_url=server.url)
    assert [request.body["model"] for request in server.requests] == ["deepseek/v3"]


def test_azure_gets_its_key_in_its_own_header_and_nothing_of_openais(monkeypatch, server):
    with pytest.raises(ModelAccessError, match="AZURE_OPENAI_ENDPOINT"):
        open_model("azure/mine")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("v1"))
    with pytest.raises(ModelAccessError, match="AZURE_OPENAI_API_KEY"):
        open_model("azure/mine")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    monkeypatch.setenv("OPENAI_ORG_ID", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {SECRET}")
    request = received(server, "azure/mine")
    assert (request.path, request.body["model"]) == ("/openai/v1/chat/completions", "mine")
    assert (request.headers["api-key"], request.headers.get("authorization")) == ("azure-key", None)
    assert SECRET not in repr(request)


def test_a_header_can_stand_in_for_the_key(monkeypatch, server):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    monkeypatch.setenv("LOGIN", f"Bearer {SECRET}")
    request = received(server, "azure/m", header_env={"Authorization": "LOGIN"})
    assert request.headers["authorization"] == f"Bearer {SECRET}"


@pytest.mark.parametrize("name", ["m", "anthropic/m"])
def test_a_header_is_sent_and_is_hidden_when_the_server_repeats_it(monkeypatch, server, name):
    monkeypatch.setenv("TEAM", f"Token {SECRET}\r\n")
    options = {"base_url": server.url, "header_env": {"X-Team": "TEAM"}}
    assert received(server, name, **options).headers["x-team"] == f"Token {SECRET}"
    server.script = lambda request: Refusal(401, f"Bad {SECRET}")
    with pytest.raises(ModelAccessError, match=r"Bad \[hidden\]$"):
        received(server, name, **options)


@pytest.mark.parametrize("name", ["m", "openai/m", "anthropic/m", "groq/m", "ollama/m"])
def test_no_credential_of_a_provider_goes_to_another_server(monkeypatch, server, name):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "GROQ_API_KEY"):
        monkeypatch.setenv(variable, SECRET)
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, f"Authorization: {SECRET}\nX-Gateway: {SECRET}")
    request = received(server, name, base_url=server.url)
    assert SECRET not in repr(request)
    assert "authorization" not in request.headers


@pytest.mark.parametrize("name", ["m", "anthropic/m"])
def test_a_named_key_is_sent(monkeypatch, server, name):
    monkeypatch.setenv("MY_KEY", SECRET)
    assert SECRET in repr(received(server, name, base_url=server.url, api_key_env="MY_KEY").headers)


def test_a_providers_url_variable_goes_with_its_key(monkeypatch, server):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    assert received(server, "m").headers["authorization"] == f"Bearer {SECRET}"


def test_a_login_and_query_in_the_url_are_sent(server):
    url = server.url.replace("//", "//me:pw@") + "/?version=2"
    request = received(server, "m", base_url=url)
    assert request.path == "/v1/chat/completions?version=2"
    assert request.headers["authorization"] == "Basic bWU6cHc="


def test_a_redirect_is_not_followed(server):
    moved = Refusal(307, headers={"Location": f"{server.url}/chat/completions"})
    with ScriptedServer(lambda request: moved) as first, pytest.raises(ModelAccessError):
        received(first, "m", base_url=first.url, api_key=SECRET)
    assert not server.requests


@pytest.mark.parametrize(
    "action",
    [Refusal(401, f"Bad {SECRET}"), Refusal(500, f"Bad {SECRET}"), Stream([{"error": SECRET}])],
)
@pytest.mark.parametrize(("query", "key"), [("", SECRET), (f"?key={SECRET}", None)])
def test_a_key_that_the_server_repeats_is_hidden(action, query, key):
    with (
        ScriptedServer(lambda request: action) as server,
        closing(open_model("m", base_url=server.url + query, api_key=key)) as model,
    ):
        try:
            shown = repr(model.generate(Request("a")))
        except ModelAccessError as error:
            shown = "".join(traceback.format_exception(error))
    assert "[hidden]" in shown
    assert SECRET not in shown + repr(model.info)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"api_key_env": SECRET}, "not the key itself"),
        ({"api_key_env": "UNSET_KEY"}, "UNSET_KEY"),
        ({"header_env": {"X-Key": SECRET}}, "--header-env .* not the key itself"),
        ({"header_env": {"X-Key": "TWO_LINES"}}, "X-Key holds a line break"),
        ({"api_key": f"{SECRET}\nb"}, "line break"),
        ({"base_url": f"localhost:8000/{SECRET}"}, "must be a URL"),
        ({"base_url": "http://host:port"}, "must be a URL"),
    ],
)
def test_bad_options_are_named_without_their_secrets(monkeypatch, options, message):
    monkeypatch.setenv("TWO_LINES", f"{SECRET}\r\nX-Other: b")
    with pytest.raises(InputError, match=message) as raised:
        open_model("vllm/m", **options)
    assert SECRET not in str(raised.value)
