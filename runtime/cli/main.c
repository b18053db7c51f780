#include "runtime/spec/spec.h"

#include <stdio.h>

int main(void)
{
	return printf("sbx version %s\nspec: %s\n", PACKAGE_VERSION, OCI_VERSION) < 0;
}
