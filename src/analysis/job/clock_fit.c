#include "analysis/job/clock_fit.h"

#include <math.h>

#define READING_ERROR 200.0 /* of a time on its way into a report */
#define ROUNDING 2000.0 /* other tools' traces have microseconds */
#define USUAL_SCATTER 100e3

enum { SEARCH_STEPS = 48, FEWEST_FOR_SLOPE = 8 };

/* `side` is 1 for a floor, whose hull is the upper one, and -1 for a ceiling. */
static void add_to_hull(struct points *hull, struct point point, double side)
{
    if (hull->count && point.x <= vec_last(hull).x) {
        if (point.x < vec_last(hull).x || side * (point.y - vec_last(hull).y) <= 0)
            return;
        hull->count--;
    }
    for (; hull->count >= 2; hull->count--) {
        struct point a = hull->items[hull->count - 2], b = vec_last(hull);
        if (side * ((b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x)) < 0)
            break;
    }
    *vec_push(hull) = point;
}

void evidence_add_floor(struct clock_evidence *evidence, struct point point)
{
    add_to_hull(&evidence->floor, point, 1);
}

void evidence_add_ceiling(struct clock_evidence *evidence, struct point point)
{
    add_to_hull(&evidence->ceiling, point, -1);
}

void evidence_add_guess(struct clock_evidence *evidence, struct point point)
{
    struct points *guesses = &evidence->guesses;
    evidence->stride = MAX(evidence->stride, 1);
    if (evidence->guesses_seen++ & (evidence->stride - 1))
        return;
    if (guesses->count == MOST_GUESSES) {
        for (size_t i = 0; i < MOST_GUESSES / 2; i++)
            guesses->items[i] = guesses->items[2 * i];
        guesses->count /= 2;
        evidence->stride *= 2;
    }
    *vec_push(guesses) = point;
}

void evidence_free(struct clock_evidence *evidence)
{
    vec_free(&evidence->floor);
    vec_free(&evidence->ceiling);
    vec_free(&evidence->guesses);
}

/* The lines that the evidence allows, once each bound has given way by `slack`. */
struct room {
    const struct clock_evidence *evidence;
    double slack, least_slope, most_slope;
    double x; /* where `top` and `bottom` are asked for */
};

static double lowest(const struct room *room, double slope)
{
    double offset = -INFINITY;
    vec_each (point, &room->evidence->floor)
        offset = fmax(offset, point->y - slope * point->x);
    return offset - room->slack;
}

static double highest(const struct room *room, double slope)
{
    double offset = INFINITY;
    vec_each (point, &room->evidence->ceiling)
        offset = fmin(offset, point->y - slope * point->x);
    return offset + room->slack;
}

/* These three are concave in the slope. */

static double width(const struct room *room, double slope)
{
    return highest(room, slope) - lowest(room, slope);
}

static double top(const struct room *room, double slope)
{
    return highest(room, slope) + slope * room->x;
}

static double minus_bottom(const struct room *room, double slope)
{
    return -(lowest(room, slope) + slope * room->x);
}

static double best_slope(const struct room *room, double (*measure)(const struct room *, double))
{
    double low = room->least_slope, high = room->most_slope;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (measure(room, low + third) < measure(room, high - third))
            low += third;
        else
            high -= third;
    }
    return (low + high) / 2;
}

static double last_slope_with_room(const struct room *room, double inside, double outside)
{
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double middle = (inside + outside) / 2;
        *(width(room, middle) >= 0 ? &inside : &outside) = middle;
    }
    return inside;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double median(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

/* Of the guesses about a line of that slope. Gives their median distance from it too. */
static double likely_offset(const struct points *guesses, double slope, double *scatter)
{
    double rest[MOST_GUESSES];
    for (size_t i = 0; i < guesses->count; i++)
        rest[i] = guesses->items[i].y - slope * guesses->items[i].x;
    double offset = median(rest, guesses->count);
    for (size_t i = 0; i < guesses->count; i++)
        rest[i] = fabs(rest[i] - offset);
    *scatter = median(rest, guesses->count);
    return offset;
}

/* The median of the slopes between guesses that are half the run apart; 0 unless it stands out. */
static double likely_slope(const struct points *guesses)
{
    double slopes[MOST_GUESSES], scatter;
    size_t count = 0, half = guesses->count / 2;
    for (const struct point *a = guesses->items;
         guesses->count >= FEWEST_FOR_SLOPE && a + half < guesses->items + guesses->count; a++)
        if (a[half].x > a->x)
            slopes[count++] = (a[half].y - a->y) / (a[half].x - a->x);
    if (!count)
        return 0;
    double slope = median(slopes, count);
    likely_offset(guesses, slope, &scatter);
    return fabs(slope) * (vec_last(guesses).x - guesses->items->x) > 4 * scatter ? slope : 0;
}

static bool allows_prior(const struct clock_evidence *evidence, bool is_shared)
{
    struct room room = {evidence, is_shared ? READING_ERROR : ROUNDING};
    if (lowest(&room, 0) > 0 || highest(&room, 0) < 0)
        return false;
    if (is_shared || !evidence->guesses.count)
        return true;
    double scatter, offset = likely_offset(&evidence->guesses, 0, &scatter);
    return fabs(offset) <= fmax(3 * scatter, USUAL_SCATTER) && !likely_slope(&evidence->guesses);
}

static struct line choose_line(const struct room *room, double widest)
{
    const struct points *guesses = &room->evidence->guesses;
    bool is_bounded = isfinite(width(room, 0));
    double slope = guesses->count ? likely_slope(guesses)
                   : is_bounded && width(room, 0) < 0.9 * width(room, widest) ? widest
                                                                              : 0;
    /* At the edge of what is possible there is no room to choose an offset in. */
    if (slope < room->least_slope || slope > room->most_slope)
        slope = widest;
    double low = lowest(room, slope), high = highest(room, slope), scatter;
    double offset = guesses->count ? likely_offset(guesses, slope, &scatter)
                    : is_bounded   ? (low + high) / 2
                                   : 0;
    return (struct line){fmin(fmax(offset, low), high), slope};
}

static double stray_of(const struct points *guesses, struct line line)
{
    if (guesses->count < FEWEST_FOR_SLOPE / 2)
        return INFINITY;
    double scatter, offset = likely_offset(guesses, line.slope, &scatter);
    return fabs(offset - line.offset) + fmax(3 * scatter, USUAL_SCATTER);
}

struct clock_fit clock_fit(const struct clock_evidence *evidence, double end, bool is_shared)
{
    struct room room = {evidence, READING_ERROR, -FASTEST_DRIFT, FASTEST_DRIFT};
    struct clock_fit fit = {
        .error = INFINITY, .keeps_prior = allows_prior(evidence, is_shared), .is_consistent = true};
    if (fit.keeps_prior && is_shared) {
        fit.error = 0;
        return fit;
    }
    bool is_bounded = evidence->floor.count && evidence->ceiling.count;
    double widest = is_bounded ? best_slope(&room, width) : 0;
    if (width(&room, widest) < 0) {
        room.slack += ROUNDING - width(&room, widest);
        fit.is_consistent = false;
    }
    room.least_slope = last_slope_with_room(&room, widest, -FASTEST_DRIFT);
    room.most_slope = last_slope_with_room(&room, widest, FASTEST_DRIFT);
    if (!fit.keeps_prior)
        fit.line = choose_line(&room, widest);
    fit.error = is_bounded ? 0 : INFINITY;
    for (int side = 0; is_bounded && side < 2; side++) {
        room.x = side * end;
        double chosen = line_at(fit.line, room.x);
        fit.error =
            fmax(fit.error, fmax(top(&room, best_slope(&room, top)) - chosen,
                                 minus_bottom(&room, best_slope(&room, minus_bottom)) + chosen));
    }
    fit.likely_error = fmin(fit.error, stray_of(&evidence->guesses, fit.line));
    return fit;
}
