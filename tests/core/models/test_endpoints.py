"""visgeo run against what real servers do: break off, refuse settings, run out of credit, stall and echo keys."""

import json

import pytest

from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.scripted import BUILTIN, MAP, cells, knows_the_map, own_rows, run_map
from tests.support.server import TRICKLE, completion, serve

pytestmark = pytest.mark.usefixtures("no_charts")

KEY, HEADER, QUERY, IN_BODY = "k3y-" * 5, "he/ader-" * 4, "query-" * 4, "body-" * 4


def index_of(request):
    return cells()[request.text][0]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (
            ["abort", "server_interrupted", "insufficient_system_resource", "error", "Request aborted.", "500"],
            "api_error",
        ),
        (["stop", None, "eos", "end_turn", "STOP", "content_filter: SAFETY", "refusal", "tool_calls"], "answered"),
        (["length", "MAX_TOKENS", "model_length"], "cut_off"),
    ],
)
def test_only_a_reply_that_the_model_ended_is_scored_and_any_other_is_asked_again(tmp_path, words, status):
    with serve(lambda request: completion(knows_the_map(request), [*words, "stop"][index_of(request)])) as server:
        run_map(tmp_path, server.url, "-n", len(words) + 1)
        planned = run_map(tmp_path, server.url, "-n", len(words) + 1, "--dry-run")
    assert figures(tmp_path)[0]["counts"][status] == len(words) + (status == "answered")
    assert f"\n{len(words) if status == 'api_error' else 0} requests" in planned


@pytest.mark.parametrize(
    ("obeyed", "refuses"),
    [
        ("max_tokens", lambda body: False),
        ("max_completion_tokens", lambda body: False),
        ("max_tokens", lambda body: "max_completion_tokens" in body and (400, "Schema violation")),
        ("max_completion_tokens", lambda body: "max_tokens" in body and 422),
        ("max_completion_tokens", lambda body: ("max_tokens" in body or "logprobs" in body) and 400),
    ],
)
def test_the_token_limit_reaches_every_kind_of_server(tmp_path, obeyed, refuses):
    def respond(request):
        return refuses(request.body) or ("limited" if request.body.get(obeyed) == 8 else "endless")

    with serve(respond) as server:
        run_map(tmp_path, server.url, "-n", 6, "-c", 1, "-t", 8, "-a", BUILTIN | {"logprobs": True})
    assert [row["completion"]["text"] for row in own_rows(tmp_path)] == ["limited"] * 6
    assert not any(refuses(request.body) for request in server.requests[-6:])  # what worked is remembered
    assert figures(tmp_path)[0]["notes"] == []


def test_the_error_is_not_that_of_a_name_that_was_only_tried(tmp_path, capsys):
    def respond(request):
        return 422, "max_completion_tokens is unknown" if "max_completion_tokens" in request.body else "too hot"

    with serve(respond) as server:
        run_map(tmp_path, server.url, "-n", 1, "-t", 8, status=1)
    assert "too hot" in capsys.readouterr().err


def test_replies_that_outrun_the_limit_are_counted(tmp_path):
    answers = [completion("x") | {"usage": {"completion_tokens": count}} for count in (8, 9)]
    answers += [completion("word " * count) | {"usage": None} for count in (8, 9)]
    with serve(lambda request: answers[index_of(request)]) as server:
        assert "2 reply(s) are longer than the limit of 8 tokens" in run_map(tmp_path, server.url, "-n", 4, "-t", 8)


@pytest.mark.parametrize(
    "refusal", [402, (429, "insufficient_quota"), (400, "Your credit balance is too low"), {"error": {"code": 402}}]
)
def test_a_run_stops_when_the_credit_is_gone_and_goes_on_later(tmp_path, capsys, refusal):
    with serve(lambda request: knows_the_map(request) if index_of(request) < 10 else refusal) as server:
        run_map(tmp_path, server.url, "-n", 60, "-c", 1, status=1)
    assert len({request.text for request in server.requests}) == 11 and "credit is gone" in capsys.readouterr().err
    with serve(knows_the_map) as server:
        run_map(tmp_path, server.url, "-n", 60)
    assert len(server.requests) == 50 and figures(tmp_path)[0]["counts"]["answered"] == 60


def test_the_advice_on_credit_goes_on_with_a_run_whose_folder_was_not_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with serve(lambda request: 402 if request.number == 1 else knows_the_map(request)) as server:
        command = "run", MAP, "-a", BUILTIN, "-n", 3, "-c", 1, "-m", "m", "-b", server.url
        visgeo(*command, status=1)
        advice = capsys.readouterr().err.partition("the same command with ")[2]
        assert "\n2 requests" in visgeo(*command, *advice.split(), "--dry-run")


@pytest.mark.parametrize(("refusal", "count"), [(403, 10), ((403, "Your input was flagged"), 45)])
def test_moderated_examples_are_their_own_errors(tmp_path, capsys, refusal, count):
    with serve(lambda request: refusal if index_of(request) < count else knows_the_map(request)) as server:
        for examples in (count + 2, count + 5):
            run_map(tmp_path, server.url, "-n", examples, "-c", 1)
    assert index_of(server.requests[count + 2]) == count + 2  # new examples go before retries
    counts = figures(tmp_path)[0]["counts"]
    assert (counts["api_error"], counts["answered"]) == (count, 5)
    assert "key" not in capsys.readouterr().err + json.dumps([row["completion"] for row in own_rows(tmp_path)])


@pytest.mark.parametrize(
    ("refusal", "asked"), [((403, "Your key is suspended for violations"), 8), (403, 40), (401, 8)]
)
def test_a_key_that_stops_working_stops_the_run(tmp_path, capsys, refusal, asked):
    with serve(lambda request: knows_the_map(request) if request.number < 2 else refusal) as server:
        run_map(tmp_path, server.url, "-c", 1, status=1)
    assert len(server.requests) == 2 + asked and "key" in capsys.readouterr().err


def test_the_timeout_bounds_a_reply_that_keeps_trickling(tmp_path, capsys):
    with serve(lambda request: TRICKLE) as server:
        run_map(tmp_path, server.url, "-n", 1, "--timeout", 0.5, status=1)
    assert "No answer came in 0.5 s. Raise --timeout" in capsys.readouterr().err and len(server.requests) <= 1


def test_a_query_in_the_address_stays_a_query(tmp_path):
    with serve(knows_the_map) as server:
        run_map(tmp_path, server.url + "/?api-version=2026-01&x=1&x=2", "-n", 1, "-S", {"extra_query": {"y": "a b"}})
    (request,) = server.requests
    path, _, query = request.path.partition("?")
    assert path == "/v1/chat/completions" and {"api-version=2026-01", "x=1", "x=2", "y=a+b"} <= set(query.split("&"))
    assert "extra_query" not in request.body


def everything_in(folder):
    return "".join(str(path) + path.read_text() for path in folder.rglob("*") if path.is_file())


def test_no_secret_is_stored_or_printed(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    extra_body = {"azure_ad_token": IN_BODY, "fallbacks": [{"api_key": IN_BODY}], "top_k": 3}
    sampling = {"extra_headers": {"Cookie": f"session={HEADER}; theme=dark"}, "extra_body": extra_body}

    def respond(request):
        echo = f"{request.authorization} {request.headers['Cookie']} {request.path} {request.body['fallbacks']}"
        cut_in_two = "." * 265 + KEY
        return [(401, echo), (400, cut_in_two), {"error": echo}, echo, completion(echo, echo)][index_of(request)]

    with serve(respond) as server:
        printed = run_map(tmp_path / "runs", f"{server.url}?any={QUERY}", "-n", 5, "-S", sampling)
        rotated = sampling | {"extra_headers": {"Cookie": "another"}}
        printed += run_map(tmp_path / "runs", server.url, "-n", 1, "-S", rotated)
    printed += visgeo("requests", MAP, "-a", BUILTIN, "-n", 1, "-m", "m", "-S", sampling, "-o", tmp_path / "r.jsonl")
    first = server.requests[0]
    assert HEADER in first.headers["Cookie"] and "extra_headers" not in first.body
    assert figures(tmp_path / "runs")[0]["sampling"] == {"extra_body": {"fallbacks": [{}], "top_k": 3}}
    left = printed + capsys.readouterr().err + caplog.text + everything_in(tmp_path)
    assert "[secret]" in left and not [secret for secret in (KEY, HEADER, QUERY, IN_BODY) if secret[:8] in left]


def test_the_secrets_that_an_older_run_holds_go_no_further(tmp_path):
    with serve(lambda request: 400 if request.number else "?") as server:
        run_map(tmp_path / "runs", server.url, "-n", 2, "-c", 1)
    settings, rollouts = (tmp_path / "runs/m" / MAP / name for name in ("run.json", "rollouts.jsonl"))
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"sampling": {"extra_headers": {"A": HEADER}}}))
    rollouts.write_text(rollouts.read_text().replace("scripted 400", f"Bearer {KEY}"))
    printed = visgeo("report", tmp_path / "runs", "--json", "-o", tmp_path / "out/page.html")
    visgeo("rescore", tmp_path / "runs", "-o", tmp_path / "out/again")
    left = printed + everything_in(tmp_path / "out")
    assert "Bearer [secret]" in left and KEY not in left and HEADER not in left


def test_headers_tell_runs_apart_without_being_stored(tmp_path):
    tables = [f'[[eval]]\nid = "{MAP}"\nsampling = {{ extra_headers = {{ A = "{HEADER}{at}" }} }}' for at in (0, 1)]
    with serve(knows_the_map) as server:
        suite = data.write(tmp_path / "s.toml", "\n".join(tables))
        visgeo("run", suite, "-a", BUILTIN, "-n", 1, "-m", "m", "-b", server.url, "-o", tmp_path / "runs")
        for value, status in (("a", 0), ("b", 1)):
            run_map(
                tmp_path / "one", "", "-n", 1, "-S", {"extra_headers": {"A": value}}, model="baseline", status=status
            )
    assert [request.headers["A"] for request in server.requests] == [HEADER + "0", HEADER + "1"]
    assert "ader-" not in everything_in(tmp_path / "runs")


def test_a_key_in_the_wrong_place_is_not_repeated(tmp_path, monkeypatch, capsys):
    with serve(lambda request: 401) as server:
        run_map(tmp_path, server.url, "-n", 1, "-k", KEY, status=1)
        run_map(tmp_path, f"localhost/v1?key={KEY}", "-n", 1, status=1)
        with pytest.raises(SystemExit):
            run_map(tmp_path, server.url, "-S", f"{{'extra_headers': '{KEY}'}}")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n{KEY}")
        run_map(tmp_path, server.url, "-n", 1, status=1)
    errors = capsys.readouterr().err
    assert "-k takes the name of a variable" in errors and "line break" in errors and KEY not in errors


def test_a_short_key_changes_no_reply(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "boxed")
    with serve(knows_the_map) as server:
        run_map(tmp_path, server.url, "-n", 2)
    assert figures(tmp_path)[0]["metrics"]["reward"]["mean"] == 1


@pytest.mark.parametrize("url", ["http://127.0.0.1:8000v1", "http://127.0.0.1:80000/v1", "http://[::1/v1", "http:/v1"])
def test_a_mistyped_address_gets_one_error(tmp_path, capsys, url):
    run_map(tmp_path, url, "-n", 1, status=1)
    assert "is not an endpoint" in capsys.readouterr().err


def test_a_login_in_the_address_is_not_repeated_as_the_header_that_it_becomes(tmp_path, capsys):
    with serve(lambda request: (401, request.authorization)) as server:
        run_map(tmp_path, server.url.replace("//", f"//me:{KEY}@"), "-n", 1, status=1)
    assert '"Basic [secret]"' in capsys.readouterr().err
