//! The STM32F405, on its internal 16 MHz clock, with USART1 on PA9 (out) and PA10 (in).
#![no_std]
#![no_main]

use kernlet_firmware::{board::STM32F405, chip, protocol::BAUD};
use stm32f4::stm32f405::{Interrupt, Peripherals, USART1};

const CLOCK_HZ: u32 = 16_000_000;

kernlet_firmware::firmware!(STM32F405, set_up);

struct Uart(USART1);

fn set_up() -> Uart {
    let Some(chip) = Peripherals::take() else { chip::restart() };
    chip.RCC.ahb1enr().modify(|_, w| w.gpioaen().enabled());
    chip.RCC.apb2enr().modify(|_, w| w.usart1en().enabled());
    // A peripheral's clock starts a few bus cycles after it is enabled.
    cortex_m::asm::dsb();
    chip.GPIOA.afrh().modify(|_, w| w.afrh9().af7().afrh10().af7());
    chip.GPIOA.pupdr().modify(|_, w| w.pupdr10().pull_up());
    chip.GPIOA.moder().modify(|_, w| w.moder9().alternate().moder10().alternate());
    let sixteenths = (CLOCK_HZ + BAUD / 2) / BAUD;
    chip.USART1.brr().write(|w| {
        w.div_mantissa().set((sixteenths / 16) as u16).div_fraction().set((sixteenths % 16) as u8)
    });
    chip.USART1.cr1().write(|w| w.ue().enabled().te().enabled().re().enabled().rxneie().enabled());
    Uart(chip.USART1)
}

impl chip::Uart for Uart {
    type Interrupt = Interrupt;
    const INTERRUPT: Interrupt = Interrupt::USART1;

    fn take(&mut self) -> Option<u8> {
        // An overrun raises the interrupt too. Reading the status and then the data clears it.
        let status = self.0.sr().read();
        (status.rxne().bit() || status.ore().bit()).then(|| self.0.dr().read().dr().bits() as u8)
    }

    fn send(&mut self, byte: u8) {
        while !self.0.sr().read().txe().bit() {}
        self.0.dr().write(|w| w.dr().set(byte.into()));
    }
}
