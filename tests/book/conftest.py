from tests.report.fixtures import browser, open_page, project, report_file  # noqa: F401
