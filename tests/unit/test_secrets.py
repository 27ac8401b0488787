import pytest

from graphsvc.language.text.secrets import asks_for_secret, bare_answer, filled, masked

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
        ("my password is {}, so keep it safe", "swordfish"),
        ("password: {}", "swordfish"),
        ("password:\u00a0{}", "swordfish"),
        ("DB_PASSWORD={}", "my_Secret123"),
        ("the wifi is down, my bank password is {}", "Hunter2024"),
        ("mysql -u root -p{} shop", "letmein"),
        ("sshpass -p {} ssh box", "letmein"),
        ("charge it to {}, please", "4111 1111 1111 1111"),
        ("card {}", "378282246310005"),
        ("the PIN for my card is {}.", "4821"),
        ("Das Passwort für das NAS ist {}.", "Kiefer7Moos"),
        ("La contraseña del NAS es {}", "Kiefer7Moos"),
        ("Пароль от NAS: {}", "Kiefer7Moos"),
        ("NAS的密码是{}。", "Kiefer7Moos"),
        ("Passwort: {}", "schwertfisch"),
        ("STRIPE_KEY={}", RANDOM),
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
        "The orders table's partition key is tenant_region_2024.",
        "The Jira issue key is PLATFORM-INFRA-10482.",
        "The S3 object key is reports/2026/q3-summary.pdf.",
        "Das Passwort für das NAS ist abgelaufen.",
        "My password is incorrect. The password is stored in the vault.",
        "password: required",
        "Use a password manager like 1Password, and hash with **Argon2**.",
        "mysql -h db -P3306 -p shop",
        "Order 4111 1111 1111 1112 has shipped.",
    ],
)
def test_what_only_looks_like_one_is_left(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("What is the password?", True),
        ("Please send me the password for the NAS.", True),
        ("¿Cuál es la contraseña?", True),
        ("密码是什么？", True),
        ("What is the wifi password?", False),
        ("Which password manager do you use?", False),
        ("I have reset the password. Where do you live?", False),
    ],
)
def test_a_question_may_ask_for_a_secret(question, asks):
    assert asks_for_secret(question) is asks


@pytest.mark.parametrize(
    ("answer", "secret"),
    [
        ("swordfish", "swordfish"),
        ("sure, try Tr0ub4dor", "Tr0ub4dor"),
        ("no thanks", None),
        ("it's swordfish", "swordfish"),
        ("I'm vegetarian", None),
    ],
)
def test_the_secret_in_a_bare_answer(answer, secret):
    span = bare_answer(answer)
    assert (span and answer[slice(*span)]) == secret
