#include "report/budgets.h"

#include "base/json_writer.h"
#include "base/text.h"
#include "profile/metric.h"
#include "report/figure.h"

static const char *outcome(const struct budget *budget)
{
    if (budget->broken)
        return "broken";
    return budget->undecided ? "undecided" : "kept";
}

static void print_budget(const struct budget *budget, const struct view *view)
{
    uint64_t failed = budget->broken ? budget->broken : budget->undecided;
    enum tint tint = budget->broken ? TINT_WORSE : TINT_WARNING;
    view_paragraph(view, failed ? tint : TINT_BETTER, "%.*s: %s in %s of %s run%s",
                   STR_ARG(budget->rule), outcome(budget),
                   grouped((int64_t)(failed ? failed : budget->checked)).text,
                   grouped((int64_t)budget->checked).text, plural(budget->checked));
    if (!budget->largest)
        return;
    struct buffer line = {0};
    buffer_printf(&line, "highest: %s", figure_of(budget->worst.low, budget->unit).text);
    if (budget->worst.high > budget->worst.low)
        buffer_printf(&line, " to %s", figure_of(budget->worst.high, budget->unit).text);
    buffer_printf(&line, ", in %s", budget->worst_file);
    fputs("  ", view->stream);
    view_wrap(view, TINT_NONE, buffer_str(&line), 2, 4);
    if (failed) {
        line.size = 0;
        buffer_printf(&line, "most of it: %s, by %s",
                      figure_of(budget->largest_value, budget->unit).text, budget->largest);
        fputs("  ", view->stream);
        view_wrap(view, TINT_NONE, buffer_str(&line), 2, 4);
    }
    buffer_deinit(&line);
}

void report_budgets_text(const budget_list *budgets, const struct view *view)
{
    vector_each (budget, budgets)
        print_budget(budget, view);
}

static void write_budget(struct json_writer *json, const struct budget *budget)
{
    jw_open(json, '{');
    jw_string(jw_key(json, "rule"), budget->rule);
    jw_string(jw_key(json, "outcome"), str_of(outcome(budget)));
    jw_double(jw_key(json, "limit"), budget_limit(budget));
    jw_string(jw_key(json, "unit"), str_of(unit_name(budget->unit)));
    jw_int(jw_key(json, "runs"), (int64_t)budget->checked);
    jw_int(jw_key(json, "broken"), (int64_t)budget->broken);
    jw_int(jw_key(json, "undecided"), (int64_t)budget->undecided);
    jw_open(jw_key(json, "highest"), '{');
    jw_double(jw_key(json, "value"), budget->worst.low);
    if (budget->worst.high > budget->worst.low)
        jw_double(jw_key(json, "at_most"), budget->worst.high);
    jw_string(jw_key(json, "file"), str_of(budget->worst_file));
    if (budget->largest)
        jw_string(jw_key(json, "function"), str_of(budget->largest));
    jw_close(json, '}');
    jw_close(json, '}');
}

void report_budgets_json(const budget_list *budgets, FILE *stream)
{
    struct json_writer json = {.stream = stream};
    jw_open(&json, '{');
    jw_open(jw_key(&json, "budgets"), '[');
    vector_each (budget, budgets)
        write_budget(&json, budget);
    jw_close(&json, ']');
    jw_close(&json, '}');
    fputc('\n', stream);
}
