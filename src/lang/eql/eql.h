/*
 * eql.h
 *	  What EQL offers the compiler besides whole statements.
 */
#ifndef EQL_EQL_H
#define EQL_EQL_H

#include "lang/front_end.h"

/* Compiles the whole text as one expression over each event of the stream. */
extern void eql_compile_value(EqlCompiler *compiler, const EqlStream *stream);

/* Turns the plan's one output, from a rule of any language, into the readings of an alarm. */
extern void eql_compile_alarm(EqlCompiler *compiler, const EqlAlarmText *text);

#endif
