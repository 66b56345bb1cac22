# The default policy: the 33 cells that MoAI-ADK v3.1 publishes, as model/effort.
# docs/reference/policy.md has the reasoning.
manager-spec:    {group: spec_auditors,      high: opus/high,   medium: opus/medium, low: opus/low}
plan-auditor:    {group: spec_auditors,      high: opus/high,   medium: opus/medium, low: opus/low}
sync-auditor:    {group: spec_auditors,      high: opus/high,   medium: opus/medium, low: opus/low}
manager-develop: {group: develop,            high: opus/max,    medium: opus/medium, low: opus/low}
super-advisor:   {group: advisor,            high: opus/max,    medium: opus/high,   low: opus/medium}
manager-design:  {group: design_harness_e2e, high: opus/high,   medium: opus/medium, low: opus/low}
builder-harness: {group: design_harness_e2e, high: opus/high,   medium: opus/medium, low: opus/low}
e2e-tester:      {group: design_harness_e2e, high: opus/medium, medium: opus/low,    low: sonnet/low}
manager-docs:    {group: docs,               high: opus/medium, medium: opus/low,    low: sonnet/low}
manager-git:     {group: git,                high: sonnet/low,  medium: sonnet/low,  low: sonnet/low}
Explore:         {group: explore,            high: sonnet/low,  medium: sonnet/low,  low: sonnet/low}
