"""What a form calls a key of config.yaml."""

from yizhan.core.language import Phrase, verbatim

_LABELS = {
    "address": Phrase("Address", context="a field"),
    "aes_key": verbatim("EncodingAESKey"),
    "agent_id": Phrase("Agent ID", context="a field"),
    "app_id": Phrase("App ID", context="a field"),
    "app_secret": Phrase("App secret", context="a field"),
    "app_token": Phrase("App token", context="a field"),
    "authserv_id": Phrase("Your mail server's name in Authentication-Results", context="a field"),
    "base_url": Phrase("API address", context="a field"),
    "bot_id": Phrase("Bot ID", context="a field"),
    "bot_token": Phrase("Bot token", context="a field"),
    "callback_secret": Phrase("Callback secret", context="a field"),
    "card_template": Phrase("Card template", context="a field"),
    "card_variable": Phrase("The card's text variable", context="a field"),
    "cdn_url": Phrase("Media address", context="a field"),
    "client_id": Phrase("Client ID", context="a field"),
    "client_secret": Phrase("Client secret", context="a field"),
    "corp_id": Phrase("Company ID", context="a field"),
    "download_url": Phrase("Download address", context="a field"),
    "encrypt_key": Phrase("Encrypt key", context="a field"),
    "ephemeral": Phrase("Show restricted answers in place, to the asker alone", context="a field"),
    "folder": Phrase("Folder", context="a field"),
    "homeserver": Phrase("Homeserver", context="a field"),
    "host": Phrase("Host", context="a field"),
    "imap": Phrase("IMAP server", context="a field"),
    "markdown": Phrase("Send Markdown", context="a field"),
    "mode": Phrase("Mode", context="a field"),
    "name": Phrase("Name", context="a field"),
    "password": Phrase("Password", context="a field"),
    "poll_interval": Phrase("Seconds between checks", context="a field"),
    "port": Phrase("Port", context="a field"),
    "program": Phrase("Program", context="a field"),
    "public_url": Phrase("Public address", context="a field"),
    "secret": Phrase("Secret", context="a field"),
    "smtp": Phrase("SMTP server", context="a field"),
    "streaming": Phrase("Show replies as they are written", context="a field"),
    "token": Phrase("Token", context="a field"),
    "token_url": Phrase("Token address", context="a field"),
    "upload_url": Phrase("Upload address", context="a field"),
    "url": Phrase("Address", context="a field"),
    "user": Phrase("User", context="a field"),
    "username": Phrase("User name", context="a field"),
    "verification_token": Phrase("Verification token", context="a field"),
    "webhook_url": Phrase("Webhook address", context="a field"),
}


def label_of(key: str) -> Phrase:
    return _LABELS.get(key) or verbatim(key)
