import json


async def test_init_writes_a_private_config_once_and_doctor_names_the_missing_key(product):
    (product.home / "config.yaml").unlink()
    product.env.pop("DEEPSEEK_API_KEY", None)

    assert "export DEEPSEEK_API_KEY" in (await product.call("init", "--preset", "deepseek")).out
    again, doctor = await product.call("init"), await product.call("doctor")

    assert (product.home / "config.yaml").stat().st_mode & 0o077 == 0
    assert again.code == 1 and "already exists" in again.err
    assert doctor.code == 1 and "DEEPSEEK_API_KEY is not set" in doctor.err


async def test_simulate_gives_a_line_for_each_line_and_keeps_nothing(product, tmp_path):
    (tmp_path / "leave.md").write_text("# Leave\nStaff get 12 days of annual leave.")
    await product.call("kb", "add", tmp_path / "leave.md")
    lines = [
        {"at": "2026-03-02T10:00:00+08:00", "sender": "ada", "text": "how much annual leave do staff get?"},
        {"at": "2020-01-01T00:00:00Z", "sender": "bo", "chat": "team", "text": "lunch?"},
        {"at": "2026-03-05T10:00:00"},
        {"sender": "ada", "txet": "oops"},
    ]

    done = await product.call("simulate", stdin="\ufeff" + "\r\n".join(map(json.dumps, lines)))

    answered, ignored, tick = done.lines
    assert (answered["verdict"], ignored["verdict"], tick["verdict"]) == ("answered", "ignored", None)
    assert answered["sources"][0]["document"].endswith("leave.md")
    (reply,) = answered["replies"]
    assert (reply["chat"], reply["at"]) == ("ada", "2026-03-02T10:00:01+08:00") and "12 days" in reply["text"]
    assert done.code == 1 and "Line 4: txet" in done.err
    assert "no such turn" in (await product.call("why")).err
