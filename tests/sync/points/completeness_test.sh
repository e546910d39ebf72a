#!/usr/bin/env bash
# usage: completeness_test.sh LIBRARY TEST_PROGRAM OBJECT...
#
# The table in docs/synchronization.md and the table*_test.cpp must name the same tests, and every public
# function of the library must be called there, in a quiet*_test.cpp, or in a case of tests/oracle,
# which runs under a SyncGuard. Their objects are given.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/../../scripts/common.sh"

sed -nE 's/^\|.*\| ([^|]*) \|$/\1/p' "$root/docs/synchronization.md" | grep -oE 'Point\.\w+' | sort -u >documented
"$2" --gtest_list_tests --gtest_filter='Point.*' | sed -nE 's/^  (\w+).*/Point.\1/p' | sort >tested
expect 0 "" diff documented tested

# Only other functions of the library call these.
internal='^(core|backend|ir|wire)::|^throw_(index_)?error$|^nn::(AnyModule|detail)::|^nn::Module::(collect|convert_own|list|name_paths)$'
internal+='|^optim::(check_not_negative|evaluate|\w+Options::(check|inherit))$'
# Modules override these, and tests reach them through a base class.
internal+='|^nn::[A-Za-z0-9]+::(reset|clone|pretty_print|settings|forward_defaults)$'
internal+='|^nn::ConvBase::add_parameters$'
internal+='|^serialize::InputArchive::open$|^distributed::GradientAverager::State::'
internal+='|^(optim|data)::detail::|^optim::(search_line|\w+(Options|ParamState)::(serialize|check|clone|operator==))$'
internal+='|^optim::(StepLR::get_lrs|ReduceLROnPlateauScheduler::(is_improvement|reduce))$'
functions --dynamic --defined-only "$1" | grep -vE "$internal" >public
functions --undefined-only "${@:3}" >called
expect 0 "" grep -qx Tensor::item public
expect 0 "" comm -23 public called
