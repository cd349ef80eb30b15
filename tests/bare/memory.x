/* Memory that both emulated boards have: the STM32F405 also shows its flash at 0. */
MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 64K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
