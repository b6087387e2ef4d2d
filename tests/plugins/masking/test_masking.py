import pytest

from yizhan.pipeline.tables import messages
from yizhan.plugins.masking.service import mask

ALL = ("phone", "id", "card")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("电话13812345678。", "电话*******5678。"),
        ("tel13812345678,13912345678", "tel*******5678,*******5678"),
        ("+86 138-1234-5678", "+** ***-****-5678"),
        ("１３８１２３４５６７８", "*******５６７８"),
        ("010-62345678", "***-****5678"),
        ("(415) 555-0132.", "(***) ***-0132."),
        ("+44 20 7946 0958", "+** ** **** 0958"),
        ("+33 6 12 34 56 78", "+** * ** ** 56 78"),
        ("身份证11010519491231002x", "身份证**************002x"),
        ("ssn 078-05-1120", "ssn ***-**-1120"),
        ("4111 1111 1111 1111 12/28", "**** **** **** 1111 12/28"),
        ("3782 822463 10005", "**** ****** *0005"),
        ("卡号6200000000000005", "卡号************0005"),
    ],
)
def test_numbers_are_masked_once(text, masked):
    assert mask(text, ALL) == masked == mask(masked, ALL)
    assert mask(text, ()) == text


@pytest.mark.parametrize(
    "text",
    [
        "午饭35，打车128.50",
        "营收13800000000元",
        "¥13800000000 or $13800000000",
        "13800000000.00",
        "order 4111111111111112",
        "110105194912310021",
        "2026-03-02 10:00, 20260302100000, 1772416800000",
        "SF13812345678 PO-13812345678",
        "192.168.100.1234",
        "+1500000 this year, 3+13800000",
        "100-200-3000",
        "3.13812345678",
    ],
)
def test_ordinary_numbers_survive(text):
    assert mask(text, ALL) == text


async def test_a_number_is_neither_stored_nor_sent_to_the_model(start_world):
    world = await start_world(model=True, config={"privacy": {"mask": ["phone"]}})
    world.model.default = "Noted."
    await world.ada.asks("is 13812345678 a lucky number, or 4111111111111111?", quoted="ring 13912345678")

    stored = str(await world.store.read(messages.latest, "sim:ada", 5))
    for text in (stored, world.model.requests[0].text):
        assert "12345678" not in text and "*******5678" in text and "4111111111111111" in text
