"""AES-256-CBC with PKCS#7 padding, in which Feishu and WeCom wrap what they send."""


def decrypt_cbc(data: bytes, *, key: bytes, iv: bytes, padded_to: int) -> bytes:
    """`padded_to` is in bytes. Raises ValueError if the key is wrong or the data is damaged."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    decryptor = Cipher(algorithms.AES256(key), modes.CBC(iv)).decryptor()
    unpadder = PKCS7(padded_to * 8).unpadder()
    return unpadder.update(decryptor.update(data) + decryptor.finalize()) + unpadder.finalize()
