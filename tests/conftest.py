import os

import pytest

pytest_plugins = ["pytester"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every tool, so there a skip is a failure. Only the public captures may be missing."""
    report = yield
    if report.skipped and os.environ.get("CI") and "capture" not in str(report.longrepr).lower():
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
