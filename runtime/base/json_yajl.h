/* The allocator that sbx gives to yajl, which never checks what its own returns. */
#pragma once

#include <stdlib.h>
#include <yajl/yajl_common.h>

static inline void *json_yajl_resize(void *context, void *block, size_t size)
{
	(void)context;
	block = realloc(block, size ? size : 1);
	if (!block)
		abort();
	return block;
}

static inline void *json_yajl_allocate(void *context, size_t size)
{
	return json_yajl_resize(context, NULL, size);
}

static inline void json_yajl_release(void *context, void *block)
{
	(void)context;
	free(block);
}

static inline yajl_alloc_funcs json_yajl_allocator(void)
{
	return (yajl_alloc_funcs){ json_yajl_allocate, json_yajl_resize, json_yajl_release, NULL };
}
