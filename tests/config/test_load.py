import time
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen.analysis.inputs import load_inputs, with_data_problems
from reportgen.config.grammar import slots
from reportgen.config.load import InvalidConfig, load_config
from reportgen.config.settings import Config, DataSource, Email, ModelSpec, Smtp, Style
from reportgen.core.errors import ConfigError, ReportgenError

START = "data: d.csv\nmodels:\n- formula: y ~ x\n"
MAIL = START + "email:\n  smtp: {host: localhost}\n  from: a@example.org\n"


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_config(tmp_path / "c.yaml", **options)

    return load


def test_the_shortest_config(load, tmp_path):
    config = load(START)
    assert config.models == (ModelSpec("y ~ x", "y", DataSource(tmp_path / "d.csv")),)
    assert config.output.dir == tmp_path / "out" and config.output.formats == ("html", "pdf", "json")


def test_values_mean_what_was_typed(load):
    config = load(START + "  omit: [3, '4', 010, no]\n  predict: [{on: no, at: 12:30, v: 1.10}]\nlabel: 2024-13-01\n")
    assert config.models[0].omit == (3, "4", "010", "no") and config.models[0].label == "2024-13-01"
    assert config.models[0].predict == ({"on": "no", "at": "12:30", "v": "1.10"},)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(load, encoding):
    assert load((START + "title: Qualität der Cafés\n").encode(encoding)).title == "Qualität der Cafés"


def test_a_mapping_equals_its_yaml(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = {"formula": "y ~ x", "omit": [3, "4"], "errors": "hc3", "where": None, "predict": "new.csv"}
    mapping = {
        "data": "d.csv",
        "label": "id",
        "by": "site",
        "models": [model],
        "style": {"pdfa": True, "color": "#abc"},
    }
    config = load_config(mapping)
    assert config == load(yaml.safe_dump(mapping))
    assert (config.by, config.style, config.models[0].errors) == (("site",), Style(pdfa=True, color="#aabbcc"), "HC3")


def test_merged_defaults(load):
    config = load(
        "data: d.csv\nmodels:\n- &a {formula: y ~ x, errors: HC3}\n- &b {<<: *a, where: x > 1}\n- {<<: *b, errors: HC0}"
    )
    assert [(m.errors, m.where) for m in config.models] == [("HC3", None), ("HC3", "x > 1"), ("HC0", "x > 1")]


def test_default_names_are_safe_and_distinct():
    models = ["log(y) ~ x", "Y ~ x", {"formula": "z ~ x", "name": "y_2"}, "`../a b` ~ x", "con ~ x"]
    names = [model.name for model in load_config({"data": "d.csv", "models": models}).models]
    assert names == ["y", "Y_3", "y_2", "_._a b", "_"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "  wieghts: w", r'line 4, models\[0\].wieghts: .*Did you mean "weights"'),
        (START + "where: x > 1", "line 4.*belongs in a model"),
        (START + "data: e.csv", "line 4.*repeated from line 1"),
        (START + "  method: hubber", 'Did you mean "huber"'),
        (START + "  errors: HAC", "line 4.*needs `order`"),
        (START + "  errors: cluster", "need `cluster`"),
        (START + "  lags: 2", "only with `errors: HAC`"),
        (START + "  method: pcr\n  components: 1.5", "not a whole number"),
        ("data:\n  path: d.csv\n  missing: -99, -98\nmodels: [y ~ x]", r"line 3.*as \[-99, -98\]"),
        ("data: d.csv\nmodels:\n  first: y ~ x", "Start each model with a dash"),
        (START + "history: no", "takes a path"),
        (START + "time_limit: 5", "needs `by`"),
        (MAIL.replace("localhost", "localhost, user: a, password: pässword"), "password: must be ASCII"),
        (START + "  omit: [0]", "too small"),
        (START + "  omit: [Ohio]", "name the `label` column"),
        (START + "  name: ../up", "file's name"),
        (START + "  name: A\n- {formula: y ~ z, name: a}", "line 5.*already named"),
        (START + "- {formula: y ~ poly(x, 2)}", "quotes around a value that holds a comma"),
        (START + "style:\n  color: #336699", "line 5.*starts with #"),
        (START + "style: {color: 'red;}'}", "not a hex colour"),
        (START + "style: {logo: absent.png}", "no file"),
        (START + "style: {logo: c.yaml}", "PNG, JPEG or SVG"),
        (START + "columns: {y: {min: nan}}", "not a number"),
        (START + "title: a: b", "line 4: this is not valid YAML"),
        (START + "title: !!python/name:os.getcwd", "no YAML tags"),
        (START + "---\ntitle: a", "second document"),
        (START + "title: &a [*a]", "no complete anchor"),
        ("models: [y ~ x]", "data: is missing"),
        ("data: d.csv\nmodels: []", "lists no model"),
        ("data: {url: 'sqlite://'}\nmodels: [y ~ x]", "both `url` and `sql`"),
        ("data: {path: d.csv, encoding: hex}\nmodels: [y ~ x]", "not an encoding"),
        ("data: {url: 'sqlite://', sql: a, expect: {max_age_days: 1}}\nmodels: [y ~ x]", "`date_column`"),
        ("y,x\n1,2\n", "not a config"),
        (MAIL, "nobody would get"),
        (MAIL + "  to: a@example.org, b@example.org", "line 7.*not one mail address"),
        (MAIL + '  to: "A\\nBcc: b <a@example.org>"', "not one mail address"),
        (MAIL + "  to: {north: a@example.org}", "needs `by`"),
        (MAIL + "  to: a@example.org\n  when: changed", "needs `history`"),
        (MAIL + "  to: ${REPORTGEN_UNSET}", "REPORTGEN_UNSET is not set"),
        (MAIL.replace("localhost", "example.org, security: none, user: a, password: b"), "in the clear"),
    ],
)
def test_a_mistake_is_explained(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_the_environment_is_read_only_under_email_and_in_urls(load, monkeypatch):
    monkeypatch.setenv("PORT", "2525")
    monkeypatch.setenv("SECRET", "s3cret@${PORT}")
    text = MAIL.replace("localhost", "localhost, port: '${PORT}', user: me, password: '${SECRET}'")
    config = load(text + "  to: Müller, José <j@example.org>\ntitle: ${SECRET}")
    assert config.email.smtp == Smtp("localhost", 2525, user="me", password="s3cret@${PORT}")
    assert config.title == "${SECRET}" and "s3cret" not in repr(config)


def test_mail_settings_can_be_ignored(load):
    assert load(MAIL + "  to: ${REPORTGEN_UNSET}", email=False).email is None


@pytest.mark.parametrize(
    "text",
    [
        MAIL.replace("localhost", "localhost, user: me, password: a,s3cret"),
        MAIL.replace("localhost", "localhost, user: me, password: *s3cret"),
        MAIL.replace("localhost", "localhost, user: me, password: @s3cret"),
        MAIL.replace("localhost", "localhost, user: me, pasword: s3cret"),
        MAIL.replace("localhost", "'smtp://me:s3cret@localhost'"),
        MAIL.replace("localhost", "localhost, user: me, token: Bearer s3cret"),
        MAIL.replace("localhost", "localhost, user: me, oauth: s3cret"),
        MAIL.replace("localhost", "localhost, user: me, oauth: {client_secret: a,s3cret}"),
        MAIL.replace("localhost", "localhost, user: me, oauth: {token_url: 'https://me:s3cret@localhost/token'}"),
        START.replace("d.csv", "postgresql://me:s3cret@localhost/db"),
        START.replace("d.csv", "{sql: a, url: postgresql://me:a,s3cret@localhost/db}"),
    ],
)
def test_no_error_shows_a_password(load, text):
    with pytest.raises(ConfigError) as raised:
        load(text)
    error = with_data_problems(raised.value) if isinstance(raised.value, InvalidConfig) else raised.value
    assert "s3cret" not in str(error)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a0: &a0 [x, x]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60)), "aliases repeat"),
        ("a: " + "[" * 500_000, "nest"),
        ("a: " + "[" * 21 + "]" * 21, "nested more than 20"),
        ("#" * 10_000_001, "over 10 MB"),
    ],
    ids=["aliases", "deep nesting", "nesting", "size"],
)
def test_past_a_limit_the_refusal_is_quick(load, text, message):
    start = time.process_time()
    with pytest.raises(ConfigError, match=message):
        load(text)
    assert time.process_time() - start < 2


def test_a_mapping_that_holds_itself():
    mapping = {"data": Path("d.csv")}
    mapping["models"] = [mapping]
    with pytest.raises(ConfigError, match="holds itself"):
        load_config(mapping)


quick = settings(
    max_examples=300,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
KEYS = sorted({key for kind in (Config, ModelSpec, DataSource, Email, Smtp, Style) for key in slots(kind)} - {"url"})
WORDS = ["", "x", "y", "y ~ x", "y ~ .", "d.csv", "HAC", "${", "\0", "a" * 300, "~", "x > 1", "1e999", "utf-16", ","]
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*KEYS, "x"]), inner, max_size=3),
    max_leaves=6,
)


def keys_of(kind):
    return st.dictionaries(st.sampled_from(sorted(set(slots(kind)) - {"url"})), values, max_size=2)


@quick
@given(keys_of(Config), keys_of(ModelSpec), keys_of(DataSource))
def test_any_values_raise_only_our_errors(load, tmp_path, top, model, data):
    (tmp_path / "d.csv").write_text("y,x\n1,a\n2,b\n")
    config = {"data": {"path": "d.csv", **data}, "models": [{"formula": "y ~ x", **model}], **top}
    with suppress(ReportgenError):
        try:
            assert load_inputs(load(yaml.safe_dump(config)))
        except InvalidConfig as error:
            assert str(with_data_problems(error))


@quick
@given(st.lists(st.sampled_from([*KEYS, *"[]{},:-?&*!|>'\"#%\n\t é\x85", ": ", "<<", "&a", "*a", "---", START])))
def test_any_text_raises_only_our_errors(load, pieces):
    with suppress(ConfigError):
        assert load("".join(pieces)).models
