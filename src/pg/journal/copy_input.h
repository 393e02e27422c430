/*
 * copy_input.h
 *	  Sparing COPY the parsing of fields that it has met before, and the copying of text.
 */
#ifndef EQL_COPY_INPUT_H
#define EQL_COPY_INPUT_H

#include "commands/copy.h"

#include "base/value.h"

/* From now on a text column's datum is 0, and its bytes are in fields: see eql_row_from_fields().
 */
extern void eql_replace_input_functions(CopyFromState copy, EqlText *fields);

#endif
