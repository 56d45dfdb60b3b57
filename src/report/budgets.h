/* How the runs kept their budgets, as text or as JSON. Each budget must have checked a run. */
#pragma once

#include "profile/budget.h"
#include "report/view.h"

void report_budgets_text(const budget_list *budgets, const struct view *view);
void report_budgets_json(const budget_list *budgets, FILE *stream);
