/*
 * diagnostics.h
 *	  What a worker tells of itself: in the server's log, and on the streams Log and OSPerformance.
 *
 * Events are made only while a rule reads their stream. All three take a transaction.
 */
#ifndef EQL_PG_DIAGNOSTICS_H
#define EQL_PG_DIAGNOSTICS_H

#include "pg/catalog/definition.h"
#include "pg/journal/store.h"

extern void eql_report_failure(int32 version, EqlFailure failure, const char *message);
extern void eql_report_recovery(const EqlDefinition *definition);

/* Samples the host, if it is time. */
extern void eql_report_load(void);

#endif
