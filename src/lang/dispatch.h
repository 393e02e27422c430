/*
 * dispatch.h
 *	  Telling the three languages apart.
 */
#ifndef EQL_DISPATCH_H
#define EQL_DISPATCH_H

#include "lang/compiler.h"

/* Runs the declarations at the head of the text, then the front end of the rule that follows. */
extern void eql_dispatch(EqlCompiler *compiler);

#endif
