import pytest

from tests.support.workspace_clis.office import OfficeDws, OfficeLarkCli, OfficeWecomCli


@pytest.fixture
async def clis(tmp_path, clock):
    kinds = {"dingtalk": OfficeDws, "feishu": OfficeLarkCli, "wecom": OfficeWecomCli}
    started = {platform: await kind(clock).start(tmp_path) for platform, kind in kinds.items()}
    yield started
    for cli in started.values():
        await cli.stop()
    assert [misuse for cli in started.values() for misuse in cli.misuses] == []
