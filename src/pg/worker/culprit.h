/*
 * culprit.h
 *	  Finding the rule that brings a worker down, so that it does not do so for ever.
 */
#ifndef EQL_PG_CULPRIT_H
#define EQL_PG_CULPRIT_H

/* From now on, a crash notes the running rule in a file. */
extern void eql_culprit_watch(void);

/* For an error that ends the worker: notes it, and the running rule, in the seat. */
extern void eql_culprit_note(const ErrorData *error);

/* In a new worker's first transaction: fails the rules that are to blame. */
extern void eql_culprit_punish(void);

/* Once that has committed, and all rules have caught up. */
extern void eql_culprit_forget(void);

#endif
