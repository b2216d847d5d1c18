"""Every fuzzing target, by its name."""

import binary_targets
import language_targets
import record_targets
import text_targets

TARGETS = {
    target.name: target
    for module in (binary_targets, text_targets, record_targets, language_targets)
    for target in module.TARGETS
}
