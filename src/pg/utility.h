/*
 * utility.h
 *	  The utility commands that concern the extension.
 */
#ifndef EQL_PG_UTILITY_H
#define EQL_PG_UTILITY_H

extern void eql_utility_install(void);

#endif
