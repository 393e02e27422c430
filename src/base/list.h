/*
 * list.h
 *	  A doubly linked list whose links lie inside its members. All zeros is an empty list.
 */
#ifndef EQL_LIST_H
#define EQL_LIST_H

#include "base/value.h"

typedef struct EqlLink
{
	struct EqlLink *next;
	struct EqlLink *previous;
} EqlLink;

typedef struct EqlList
{
	EqlLink *first;
	EqlLink *last;
} EqlList;

EQL_INLINE void
eql_list_append(EqlList *list, EqlLink *link)
{
	link->next = NULL;
	link->previous = list->last;
	*(list->last ? &list->last->next : &list->first) = link;
	list->last = link;
}

EQL_INLINE void
eql_list_remove(EqlList *list, EqlLink *link)
{
	*(link->previous ? &link->previous->next : &list->first) = link->next;
	*(link->next ? &link->next->previous : &list->last) = link->previous;
}

EQL_INLINE void *
eql_link_owner(const EqlLink *link, size_t offset)
{
	return link ? (char *) link - offset : NULL;
}

/* The member that holds a link, or NULL for NULL. */
#define EQL_LINK_OWNER(type, member, link) ((type *) eql_link_owner(link, offsetof(type, member)))

/* The body may remove and free the current member, but no other. */
#define EQL_LIST_EACH(type, name, member, list)                                                    \
	for (type *name = EQL_LINK_OWNER(type, member, (list)->first), *name##_next;                   \
		 name && (name##_next = EQL_LINK_OWNER(type, member, name->member.next), true);            \
		 name = name##_next)

EQL_INLINE size_t
eql_list_length(const EqlList *list)
{
	size_t length = 0;

	for (const EqlLink *link = list->first; link; link = link->next)
		length++;
	return length;
}

#endif
