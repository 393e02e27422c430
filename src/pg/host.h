/*
 * host.h
 *	  PostgreSQL as the core's host: memory contexts, errors, time zones and jsonb.
 *
 * In a database that is not UTF-8, converting text takes a transaction; so does running the core.
 */
#ifndef EQL_PG_HOST_H
#define EQL_PG_HOST_H

#include "base/heap.h"

/* The host and all that is made with it live in a child of parent. The name must be a constant. */
extern EqlHost *eql_host_create(MemoryContext parent, const char *name);
extern void eql_host_destroy(EqlHost *host);

/* A heap on a host of its own, for work that ends with the current memory context. */
extern EqlHeap *eql_local_heap(void);

/* The rule text, in the database's encoding, that the host's errors point into; borrowed. */
extern void eql_host_set_source(EqlHost *host, const char *source);

/* Reports an error of the core's at this level, with a caret if there is a source. */
extern void eql_report(int level, const EqlError *error, const char *source);

/* For ereport(): puts the caret under a byte of the source's UTF-8 form. */
extern int eql_errposition(const char *source, int offset);

/* A message or hint of the core's, cut at a whole character, in the database's encoding. */
extern char *eql_message_text(const char *message);

/* The handle of a time zone, for EqlRuleOptions. It lasts as long as the process. */
extern const void *eql_zone(const char *name);

#endif
