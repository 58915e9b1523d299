from itertools import pairwise

from shortlist.site.charts import LABEL_HEIGHT, Point, Series, line_chart


def chart(*lines, **options):
    series = [Series(f"Line {n}", [Point(value) for value in values]) for n, values in enumerate(lines)]
    return line_chart("Title", [str(n) for n in range(len(lines[0]))], series, height=200, **options)


def test_the_scale_starts_at_zero_and_a_missing_value_breaks_the_line():
    drawn = chart([0, 25, None, 50, 50])
    assert [value for value, _ in drawn.y_ticks] == [0, 10, 20, 30, 40, 50]
    assert drawn.lines[0].path == "M0.0 200.0L25.0 100.0M75.0 0.0L100.0 0.0"


def test_first_place_is_at_the_top():
    assert chart([9, 1], ranks=True).lines[0].dots == [(0, 200), (100, 0)]


def test_rates_get_a_scale_of_their_own():
    assert [value for value, _ in chart([0.1, 0.72]).y_ticks] == [0, 0.2, 0.4, 0.6, 0.8]


def test_labels_of_equal_lines_do_not_overlap_or_leave_the_chart():
    places = sorted(line.label_y for line in chart(*[[0, 0]] * 5).lines)
    assert all(below - above >= LABEL_HEIGHT for above, below in pairwise(places))
    assert places[-1] <= 200


def test_there_is_no_chart_without_a_line():
    assert chart([5]) is None
    assert chart([None, None]) is None
