from datetime import date, datetime, time, timedelta

import pytest

from askless.files.excel_formats import show_moment, show_number

ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
MOMENT = datetime(2024, 2, 1, 9, 5, 7)


@pytest.mark.parametrize(
    ("number", "format", "shown"),
    [
        (7, "00000", "00007"),
        (123456, "000", "123456"),
        (12345678, "000-00-0000", "012-34-5678"),
        (5551234567, r"\(###\)\ ###\-####", "(555) 123-4567"),
        (0.07, "0%", "7%"),
        (0.1234, "0.0%", "12.3%"),
        (2.5, "0", "3"),
        (1.005, "0.00", "1.01"),
        (-0.001, "0.00", "0.00"),
        (0.631, "#.#", ".6"),
        (12, "#.0#", "12.0"),
        (12.5, ".00", "12.50"),
        (1234567.891, "#,##0.00", "1,234,567.89"),
        (12, "#,##0", "12"),
        (12000, "#,", "12"),
        (12200000, '0.0,,"M"', "12.2M"),
        (-5, '"$"#,##0.00', "-$5.00"),
        (5, r"#,##0.00\ [$€-407]", "5.00 €"),
        (-5, "0;[Red](0)", "(5)"),
        (1234.5, ACCOUNTING, "$1,234.50"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (12200000, "0.00E+00", "1.22E+07"),
        (0.009999, "0.00E+00", "1.00E-02"),
        (12200000, "##0.0E+0", "12.2E+6"),
        (1.5, 'General" kg"', "1.5 kg"),
        (1, '"yes";;"no"', "yes"),
        (12, "@", "12"),
        (5.25, "# ?/?", "5.25"),
    ],
)
def test_numbers(number, format, shown):
    assert show_number(number, format) == shown


@pytest.mark.parametrize(
    ("value", "format", "shown"),
    [
        (MOMENT, "yyyy-mm-dd h:mm:ss", "2024-02-01 9:05:07"),
        (MOMENT, r"dd\.mm\.yy", "01.02.24"),
        (MOMENT, "DD/MM/YYYY HH:MM", "01/02/2024 09:05"),
        (MOMENT, r"[$-F800]dddd\,\ mmmm\ d\,\ yyyy", "Thursday, February 1, 2024"),
        (MOMENT, "mm:ss", "05:07"),
        (date(2024, 2, 1), "mmm-yy;@", "Feb-24"),
        (time(0, 30), "h:mm AM/PM", "12:30 AM"),
        (time(9, 29, 59, 999_000), "h:mm:ss", "9:30:00"),
        (time(0, 1, 2, 250_000), "mm:ss.00", "01:02.25"),
        (timedelta(days=1, minutes=90), "[h]:mm:ss", "25:30:00"),
        (timedelta(minutes=-90), "[mm]:ss", "-90:00"),
        (datetime.max, "yyyy-mm-dd", "9999-12-31"),
    ],
)
def test_dates_and_times(value, format, shown):
    assert show_moment(value, format) == shown
