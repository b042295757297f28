/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_NETLINK_FAMILY_H
#define LBRCAP_NETLINK_FAMILY_H

int netlink_init(void);
void netlink_exit(void);

#endif
