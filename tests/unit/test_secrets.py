import pytest

from graphsvc.language.text.secrets import filled, masked

RANDOM = "aB3dE6gH9jK2mN5pQ8sT"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use {} for now", f"sk-ant-api03-{RANDOM}"),
        ("({})", f"ghp_{RANDOM}"),
        ("id {}.", "AKIA" + "A1" * 8),
        ("token:{}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("redis://:{}@cache:6379/0", "hunter"),
        ("mysql://root:{}@db/x", "p@ss/w0rd"),
        ('curl -H "Authorization: Bearer {}" x', RANDOM),
        ("curl -u admin:{} https://x.example", "letmein"),
        ("https://x.example/v1?api_key={}&page=2", RANDOM),
        ("export DB_PASSWORD={}", "swordfish"),
        ('{{"client_secret": "{}"}}', RANDOM),
        ("my password is {}.", "hunter2"),
        ("the API key for staging is now {}", RANDOM),
        ("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----", f"{RANDOM}\n{RANDOM}\nAb=="),
    ],
)
def test_a_secret_is_masked_and_nothing_else(text, secret):
    assert masked(text.format(secret)) == text.format("[secret]")
    assert len(filled(text.format(secret))) == len(text.format(secret))
    assert masked(text.format("[secret]")) == text.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong, and the token is expired.",
        "The wifi password is Hobbit2024.",
        "Commit 9f3c2ab1d4e5f60718293a4b5c6d7e8f90123456 fixed it.",
        "See https://x.example:8080/a@b and ssh://git@host:22/repo.",
        "postgres://app:$DB_PASSWORD@db/x",
        'api_key = os.environ["API_KEY"]; password = form.password.data',
        "Use scikit-learn, or sk-learn-compatible-estimators.",
        "The cache key is user_profile_settings.",
    ],
)
def test_what_only_looks_like_one_is_left(text):
    assert masked(text) == text
