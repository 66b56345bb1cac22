"""Tokens are put together here, so that no scanner takes this file for a leak."""

import random
import string

import pytest

from delegate.credentials.scanning import find_credential, without_credentials
from delegate.credentials.stores import is_credential_store


def made(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


def hexes(length):
    return made(length, "0123456789abcdef")


HELD = [
    "DB_PASS=hunter22",
    "DB_PASSWORD=sunshine",
    "export PGPASSWORD='Tr0ub4dor&3'",
    "password = 'S3cure!pa$$'",
    "ADMIN_PASSWORD=Pa$$w0rd!",
    "SECRET_KEY = 'django-insecure-" + made(50, string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)") + "'",
    f"secret_key_base: {hexes(128)}",
    f"APP_KEY=base64:{made(43)}=",
    "REDIS_URL=redis://:hunter22@cache:6379/0",
    "postgres://app:p@ss!w0rd@db/shop",
    "app:hunter22@tcp(db:3306)/shop",
    f'curl -H "Authorization: Bearer {hexes(32)}"',
    f"AccountName=shop;AccountKey={made(86)}==;",
    "Server=db;User Id=sa;Password=Winter2026!;",
    'db_password      = "correct-horse"',
    'dbPassword := "hunter22"',
    "'password' => 'hunter22',",
    'const apiKey: string = "a1b2c3d4e5f6";',
    f'API_TOKEN: Final[str] = "{hexes(40)}"',
    '{"client_secret": "q8Q~abc.DEF-123_ghi"}',
    "  POSTGRES_PASSWORD: supersafe\r\n",
    "- name: DB_PASSWORD\n  value: hunter22",
    "<password>hunter22!</password>",
    '<add key="SmtpPassword" value="hunter22" />',
    "define('DB_PASSWORD', 'hunter22');",
    "os.getenv('DB_PASSWORD', 'hunter22')",
    'source.setPassword("hunter22");',
    "smtp.login('me@shop.kr', 'hunter22')",
    "machine api.shop.kr login me password hunter22",
    "jwt.sign({ id: user.id }, 'walrus_signs_42')",
    'ConvertTo-SecureString "plain words" -AsPlainText',
    "admin / Autumn2026!",
    f"wandb login {hexes(40)}",
    "requirepass hunter22",
    'public string Password { get; set; } = "hunter22";',
    f"fetch(`https://shop.kr/news?apiKey={hexes(32)}&page=${{page}}`)",
    '#define MQTT_PASS "tomatoes4ever"',
    "secret: 'otters hold hands at night',",
    f"search('shop', '{hexes(32)}')",
    "user,password\nkim,sunshine88",
    'variable "db_password" {\n  default = "sunshine88"\n}',
    "RESTIC_PASSWORD=attic.pickle.46",
    f"https://rpc.shop.kr/v2/{made(32)}",
    "mysql -u root -phunter22 shop",
    "CREATE USER app IDENTIFIED BY 'hunter22';",
    "운영 DB 비밀번호는 hunter22! 입니다",
    f"serviceKey={made(40)}%3D%3D",
    "-----BEGIN " + "OPENSSH PRIVATE KEY-----",
    "AK" + "IA" + made(16, string.ascii_uppercase),
    "gh" + f"p_{made(36)}",
    "sk-" + f"ant-api03-{made(90)}",
    "dop_" + f"v1_{hexes(64)}",
    "ey" + f"J{made(20)}.eyJ{made(30)}.{made(43)}",
    f'client = Client("{made(40)}")',
]
PASSWORDS = [
    "Summer2026.kim",
    "ADMIN_2026",
    "우리집강아지",
    "사랑해1004!",
    "a8;Kx92mQp!z",
    "k3,Lm<92x",
    "Kx9(2mqp!z",
    "mörder2026",
]
SPELLINGS = [
    'password = "{}"',
    '{{"db_password": "{}", "port": 5432}}',
    "  password: {}",
    "+  - password: {}  # staging\r",
    "spring.datasource.password={}",
    "export DB_PASSWORD={}",
    "password: >-\n  {}",
    "+  password: |\r\n+    {}\r",
]
PASSED = [
    'password = "DB_PASSWORD_2"',
    "password: secrets/db2.txt",
    "password = base64.b64decode(blob)",
    "password = form2.password",
    "    password=row[12],",
    "  password: Optional<Utf16String>",
    'secret = "app.v2.conf"',
    '{"password": "비밀번호", "newPassword": "새 비밀번호를 입력하세요"}',
    '{"password": "Contraseña", "pwd": "パスワード"}',
    "    password: 로그인할 사용자의 암호",
    "비밀번호는 SHA256으로 해시합니다",
    "password: >-\n  The password that the server asks for.",
    "password: |\n  ${DB_PASSWORD}",
    "token = parse_token_v2(header)",
    "password = os.environ['DB_PASSWORD']",
    "def login(self, password: str | None = None, api_key: Optional[str] = None):",
    "self.password = password",
    "connect(user=user, password=settings.db_password)",
    "DB_PASSWORD=${DB_PASSWORD}",
    "password: '{{ vault_password }}'",
    "OPENAI_API_KEY=your-key-here",
    "postgres://user:password@localhost/shop",
    "http://localhost:8080/@scope/name",
    'PASSWORD_FIELD = "password"',
    'error = {"password": "Must be 8 characters or more"}',
    'key = "Sha256WithRsaEncryption"',
    "bypass = 'level2cache'",
    f"commit {hexes(40)}",
    f'"integrity": "sha512-{made(86)}=="',
    "id = '123e4567-e89b-12d3-a456-426614174000'",
    "비밀번호는 8자 이상이어야 합니다",
    "docker run -u 1000:1000 app",
    "secrets.py:12 (password or secret), api_token:3 (API key)",
]


@pytest.mark.parametrize("text", HELD, ids=range(len(HELD)))
def test_a_credential_is_found(text):
    assert find_credential(f"first line\n{text}\nlast line")


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_is_found_whole_however_it_is_set(password, spelling):
    text = f"first line\n{spelling}\nlast line"

    assert without_credentials(text.format(password), "#") == text.format("#")


@pytest.mark.parametrize("text", PASSED)
def test_ordinary_code_raises_no_question(text):
    assert find_credential(text) is None


def test_every_credential_is_blotted_out_whole():
    text = f"one sk-proj-{made(40)} two DB_PASS=hunter22 three"

    assert without_credentials(text, "#") == "one # two DB_PASS=# three"


@pytest.mark.parametrize("name", [".env.production", "a/PROD.ENV", "tls.pem", "id_rsa", ".npmrc", ".aws/config"])
def test_a_store_is_known_by_its_name(name):
    assert is_credential_store(name)


@pytest.mark.parametrize("name", ["environment.py", "credentials.py", "keys.ts", ".envs/shop/cart.py", "config"])
def test_code_is_no_store(name):
    assert not is_credential_store(name)
