"""Recognize files that store keys or credentials by their names."""

import os
from pathlib import PurePath

_STORES = (
    *(".env*", "*.env", ".flaskenv", ".dev.vars", "*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.backup"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.keytab", "*.kdbx", "*.ovpn"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "secring.*", "secrets/*.txt", ".claude.json"),
    *(".npmrc", ".pypirc", ".netrc", "_netrc", ".git-credentials", ".htpasswd", ".pgpass", "pgpass.conf", ".my.cnf"),
    *(".azure/*", ".envs/.*/.*", "gcloud/*.db", ".boto", ".s3cfg", ".vault-token", ".vault_pass*", ".terraformrc"),
    *(".kube/config", "kubeconfig", "*.kubeconfig", ".docker/config.json", ".dockercfg", "gh/hosts.yml", "rclone.conf"),
    *("credentials", ".credentials*", "*credentials*.json", "*credentials.csv", "*accesskeys.csv", "credentials.toml"),
    *("client_secret*.json", "*service[-_]account*.json", "serviceaccount*.json", "*firebase-adminsdk*.json"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", ".secrets*", "auth.json", "token.json"),
    *("key.properties", "keystore.properties", ".*_history", "fish_history", "consolehost_history.txt"),
)
_FOLDERS = frozenset((".ssh", ".gnupg", ".aws", ".secrets"))  # with all that is in them


def is_credential_store(path: str) -> bool:
    """Return whether the file's name, or its link target's name, marks it as a credential store."""
    spellings = {PurePath(spelling.lower()) for spelling in (os.path.abspath(path), os.path.realpath(path))}
    return any(_FOLDERS.intersection(spelling.parts) or any(map(spelling.match, _STORES)) for spelling in spellings)
