import io

import pytest
from django.core.files.storage import default_storage

from ops.backup import restoration


def test_a_restore_that_fails_takes_its_files_away_again(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def fail_halfway():
        with restoration._storing() as uploads:
            uploads.add("1/a", io.BytesIO(b"stored"))
            uploads.wait()
            assert default_storage.open("1/a").read() == b"stored"
            assert restoration._has_files()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert not restoration._has_files()
